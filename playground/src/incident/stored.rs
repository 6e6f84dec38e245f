//! A stored operation, as `indoubt operations show --json` tells it.

use serde_json::{Value, json};

/// Only the words are kept, so that a payload never reaches a link.
#[derive(Debug, PartialEq)]
pub struct Stored {
    pub title: String,
    /// Each question, with its answer.
    pub summary: Vec<[String; 2]>,
    /// Each time, with what happened then.
    pub story: Vec<[String; 2]>,
}

const SUMMARY: [&str; 2] = ["question", "answer"];
const STORY: [&str; 2] = ["at", "says"];

impl Stored {
    pub fn read(document: &Value) -> Result<Self, String> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let pairs = |list: &str, [first, second]: [&str; 2]| -> Option<Vec<[String; 2]>> {
            let lines = document[list].as_array()?.iter();
            lines.map(|line| Some([text(&line[first])?, text(&line[second])?])).collect()
        };
        let read = || {
            (document["format"] == 1).then_some(())?;
            let (summary, story) = (pairs("summary", SUMMARY)?, pairs("story", STORY)?);
            Some(Self { title: text(&document["title"])?, summary, story })
        };
        read().ok_or_else(|| {
            "it is not what this version of `indoubt operations show --json` prints".to_owned()
        })
    }

    pub fn document(&self) -> Value {
        let lines = |pairs: &[[String; 2]], [first, second]: [&str; 2]| -> Value {
            pairs.iter().map(|[a, b]| json!({ first: a, second: b })).collect()
        };
        let (summary, story) = (lines(&self.summary, SUMMARY), lines(&self.story, STORY));
        json!({ "format": 1, "title": self.title, "summary": summary, "story": story })
    }
}
