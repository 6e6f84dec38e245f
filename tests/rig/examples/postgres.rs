//! Runs a throwaway Postgres for the Node tests, until its standard input closes.
//!
//! It answers each line with a line: `database` makes one and gives its URL, `crash` stops the
//! server, and `start` starts it again.

fn main() {
    let server = rig::Postgres::new();
    for line in std::io::stdin().lines().map_while(Result::ok) {
        match line.as_str() {
            "database" => print!("{}", server.database()),
            "crash" => server.stop("immediate"),
            "start" => server.start(),
            other => panic!("unknown command {other}"),
        }
        println!();
    }
}
