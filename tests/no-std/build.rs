fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        // Older toolchains would turn the missing function into an import.
        println!("cargo::rustc-link-arg=--unresolved-symbols=report-all");
    }
}
