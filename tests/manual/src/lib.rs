//! The manual's Rust samples, as doc tests. `tests/package` has its TypeScript, and
//! `./dev soak install` its commands.

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("INDOUBT_MANUAL"), "/docs/rust.md"))]
struct RustClients;

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("INDOUBT_MANUAL"), "/docs/ledger.md"))]
struct Ledger;

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("INDOUBT_MANUAL"), "/docs/durable.md"))]
struct DurableCalls;

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("INDOUBT_MANUAL"), "/docs/webhooks.md"))]
struct Webhooks;

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("INDOUBT_MANUAL"), "/docs/tutorial-rust.md"))]
struct Tutorial;

#[cfg(test)]
mod tests {
    use std::path::Path;

    fn root() -> &'static Path {
        Path::new(env!("INDOUBT_MANUAL"))
    }

    fn sample(page: &str, language: &str) -> String {
        let text = std::fs::read_to_string(root().join("docs").join(page)).unwrap();
        text.split(&format!("```{language}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
            .to_owned()
    }

    #[test]
    fn the_sample_files_open() {
        let policy =
            policy_core::policy::Document::from_bytes(sample("policy.md", "toml").as_bytes());
        assert_eq!(policy.unwrap().policy().validate(), Ok(()));
        let scenario =
            policy_sim::Scenario::from_bytes(sample("scenarios.md", "toml").as_bytes()).unwrap();
        assert!(scenario.mismatches(None, &scenario.run(None).unwrap()).is_empty());
        let token =
            serde_json::from_str::<policy_core::call::ResumeToken>(&sample("calls.md", "json"));
        assert_eq!(token.unwrap().key(), "order-7");
    }

    #[test]
    fn the_cores_sample_is_the_one_that_is_tested() {
        for page in ["../README.md", "embedding.md"] {
            assert_eq!(
                sample(page, "rust"),
                include_str!("../../../policy-core/examples/retry_loop.rs")
            );
        }
    }

    #[test]
    fn every_link_leads_somewhere() {
        let pages =
            std::fs::read_dir(root().join("docs")).unwrap().map(|page| page.unwrap().path());
        for page in
            pages.filter(|page| page.extension().unwrap() == "md").chain([root().join("README.md")])
        {
            let text = std::fs::read_to_string(&page).unwrap();
            for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
                if link.starts_with("https://") {
                    continue;
                }
                let (file, heading) = link.split_once('#').unwrap_or((link, ""));
                let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
                let has_heading = || {
                    let headings = std::fs::read_to_string(&target)
                        .unwrap()
                        .to_lowercase()
                        .replace(' ', "-")
                        .replace(['`', '\'', ',', '?', ':'], "");
                    headings.contains(&format!("#-{heading}\n"))
                };
                assert!(
                    target.exists() && (heading.is_empty() || has_heading()),
                    "{link} in {page:?}"
                );
            }
        }
    }
}
