//! Runs one job at a time in a web worker. Cancelling ends the worker, which frees its memory.

use std::rc::Rc;

use gloo_events::EventListener;
use jobs::{Job, Update};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};
use yew::prelude::*;

use crate::field::Note;
use crate::widgets::hint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Running,
    Done,
    Cancelled,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub job: Rc<Job>,
    pub update: Rc<Update>,
    pub phase: Phase,
}

#[derive(Clone, PartialEq)]
pub struct Runner {
    /// The latest job to have been started.
    pub task: Option<Task>,
    pub start: Callback<Rc<Job>>,
    cancel: Callback<()>,
}

enum News {
    Started(Rc<Job>),
    Heard(Update),
    Stopped(Phase),
}

struct Latest(Option<Task>);

impl Reducible for Latest {
    type Action = News;

    fn reduce(self: Rc<Self>, news: News) -> Rc<Self> {
        let running = self.0.clone().filter(|task| task.phase == Phase::Running);
        let task = match (news, running) {
            (News::Started(job), _) => Task { job, update: Rc::default(), phase: Phase::Running },
            (News::Heard(update), Some(task)) => {
                let phase = if update.is_last { Phase::Done } else { Phase::Running };
                Task { update: update.into(), phase, ..task }
            }
            (News::Stopped(phase), Some(task)) => Task { phase, ..task },
            (_, None) => return self,
        };
        Rc::new(Self(Some(task)))
    }
}

/// A worker, which ends when this is dropped.
struct Thread {
    worker: Worker,
    _listeners: [EventListener; 2],
}

impl Thread {
    fn start(job: &Job, latest: UseReducerDispatcher<Latest>) -> Result<Self, JsValue> {
        let worker = Worker::new("./worker-start.js")?;
        let hear = move |event: &Event| {
            let json = event.dyn_ref::<MessageEvent>().and_then(|event| event.data().as_string());
            let update = json.and_then(|json| serde_json::from_str(&json).ok());
            latest.dispatch(update.map_or(News::Stopped(Phase::Failed), News::Heard));
        };
        let _listeners =
            ["message", "error"].map(|name| EventListener::new(&worker, name, hear.clone()));
        worker.post_message(&serde_json::to_string(job).unwrap_or_default().into())?;
        Ok(Self { worker, _listeners })
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

#[hook]
pub fn use_runner() -> Runner {
    let latest = use_reducer(|| Latest(None));
    let running = latest.0.as_ref().filter(|task| task.phase == Phase::Running);
    let dispatcher = latest.dispatcher();
    use_effect_with(running.map(|task| task.job.clone()), move |job| {
        let thread = job.as_ref().map(|job| Thread::start(job, dispatcher.clone()));
        if let Some(Err(_)) = thread {
            dispatcher.dispatch(News::Stopped(Phase::Failed));
        }
        move || drop(thread)
    });
    let (starter, stopper) = (latest.dispatcher(), latest.dispatcher());
    Runner {
        task: latest.0.clone(),
        start: Callback::from(move |job| starter.dispatch(News::Started(job))),
        cancel: Callback::from(move |()| stopper.dispatch(News::Stopped(Phase::Cancelled))),
    }
}

impl Runner {
    pub fn is_running(&self) -> bool {
        self.task.as_ref().is_some_and(|task| task.phase == Phase::Running)
    }

    /// One button that starts `job` or cancels, so that it keeps the focus, and the progress.
    pub fn controls(&self, label: &'static str, job: Option<Rc<Job>>, progress: &str) -> Html {
        let phase = self.task.as_ref().map(|task| task.phase);
        let running = self.task.as_ref().filter(|task| task.phase == Phase::Running);
        let (label, press) = match running {
            Some(_) => ("Cancel", Some(self.cancel.reform(drop))),
            None => (label, job.map(|job| self.start.reform(move |_| job.clone()))),
        };
        let failure = "The worker could not load, or ran out of memory. Nothing was concluded.";
        html! {
            <div class="runner">
                <button type="button" class="primary" disabled={press.is_none()} onclick={press}>
                    { label }
                </button>
                if let Some(task) = running {
                    <progress aria-label="Progress" max="100"
                        value={((task.update.share * 100.0) as u32).to_string()} />
                    { hint(progress) }
                }
                <div role="status">
                    if phase == Some(Phase::Cancelled) {
                        { hint("Cancelled before the end, so nothing was concluded.") }
                    } else if phase == Some(Phase::Failed) {
                        { Note::error(failure.to_owned()).draw() }
                    }
                </div>
            </div>
        }
    }
}
