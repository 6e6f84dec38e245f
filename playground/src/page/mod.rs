//! The page's state: the reader's work, which view shows it, and what can be undone.

mod history;
pub mod keeping;
#[cfg(test)]
mod tests;
mod work;

use std::rc::Rc;

use history::Visit;
use work::Work;

use crate::cursor::Motion;
use crate::editor::Edit;
use crate::evidence::Case;
use crate::policy::Draft;
use crate::scenarios::{Command, Player, Story};
use crate::shell::{Chooser, Request, View, link};
use crate::storm::Plan;
use crate::words::refusal;

const MOST_UNDOS: usize = 50;

pub enum Action {
    Ask(Request),
    Hide(Chooser),
    Visit(Visit),
    OpenBuiltIn(&'static str),
    Play(Command),
    Replay(Motion),
    Weigh(Edit<Case>),
    Draft(Edit<Draft>),
    Plan(Edit<Plan>),
    Clear,
    Undo,
    Redo,
    /// Shows again the incident that a refused input had set aside.
    RecallIncident,
    /// Says what went wrong, or with `None` stops saying it.
    Report(Option<String>),
}

/// What some views held before an action replaced it.
#[derive(Clone, Debug, PartialEq)]
pub struct Replaced {
    /// The action, in words that can follow "Undo".
    pub by: &'static str,
    views: Vec<View>,
    work: Work,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub view: View,
    pub work: Work,
    /// What a first visit starts with.
    pristine: Rc<Work>,
    pub undos: Vec<Replaced>,
    pub redos: Vec<Replaced>,
    pub chooser: Option<Chooser>,
    /// Why the last thing asked for was not done.
    pub problem: Option<String>,
    /// What Undo or Redo has just done.
    pub notice: Option<String>,
    /// How often something has been opened.
    pub openings: u32,
    /// How often a view has been shown, or given work that was not typed into it.
    pub arrivals: u32,
    /// The browser would not store the latest change.
    is_unkept: bool,
    entries_added: u32,
    latest_document: usize,
    links_followed: u32,
    clearings: u32,
}

impl Page {
    pub fn new() -> Self {
        let work = Work::new();
        Self {
            view: View::Scenarios,
            pristine: work.clone().into(),
            work,
            undos: Vec::new(),
            redos: Vec::new(),
            chooser: None,
            problem: None,
            notice: None,
            openings: 0,
            arrivals: 0,
            is_unkept: false,
            entries_added: 0,
            latest_document: View::ALL.len(),
            links_followed: 0,
            clearings: 0,
        }
    }

    /// The current view and nothing of the others, or `None` if that is too large.
    pub fn link(&self) -> Option<String> {
        link::write(self.view, &self.work.shared(self.view))
    }

    /// An action that fails changes no work.
    pub fn obey(&mut self, action: Action) {
        let (view, work) = (self.view, self.work.clone());
        let undo_as = action.undo_as();
        // The browser has made its own entry.
        let is_visit = matches!(action, Action::Visit(_));
        self.notice = None;
        if let Err(problem) = self.attempt(action) {
            self.problem = Some(problem);
            return;
        }
        self.entries_added += u32::from(!is_visit && self.has_moved_on_from(view, &work));
        let was_replaced = |view: &View| work.differs(*view, &self.work);
        let views: Vec<_> = View::ALL.into_iter().filter(was_replaced).collect();
        let has_only_moved = is_visit && work.documents == self.work.documents;
        if let Some(by) = undo_as.filter(|_| !views.is_empty() && !has_only_moved) {
            self.undos.drain(..self.undos.len().saturating_sub(MOST_UNDOS - 1));
            self.undos.push(Replaced { by, views, work });
            self.redos.clear();
        }
    }

    fn attempt(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Ask(request) => {
                self.grant(request).inspect_err(|_| self.doubt_incident(self.view))?
            }
            Action::Hide(chooser) if self.chooser == Some(chooser) => {
                (self.chooser, self.problem) = (None, None);
            }
            Action::Hide(_) => {}
            Action::Visit(visit) => {
                self.visit(visit).inspect_err(|_| self.doubt_incident(self.view))?
            }
            Action::OpenBuiltIn(name) => {
                self.work.player = Player::new(Story::built_in(name)?);
                self.show_opened(View::Scenarios);
            }
            Action::Play(command) => {
                let was_guided = self.work.player.guide().is_some();
                self.work.player.obey(command)?;
                if self.work.player.guide().is_some() != was_guided {
                    self.start_document(View::Scenarios);
                }
                self.problem = None;
            }
            Action::Replay(motion) => {
                self.work.incident.cursor = self.work.incident.cursor.after(motion);
            }
            Action::Weigh(edit) => edit.apply(&mut self.work.case),
            Action::Draft(edit) => edit.apply(&mut self.work.draft),
            Action::Plan(edit) => edit.apply(&mut self.work.plan),
            Action::Clear => {
                self.work = Work::clone(&self.pristine);
                View::ALL.into_iter().for_each(|view| self.start_document(view));
                self.clearings += 1;
                self.show(self.view);
            }
            Action::Undo => {
                let undone = self.undos.pop().map(|replaced| self.put_back("Undone", replaced));
                self.redos.extend(undone);
            }
            Action::Redo => {
                let redone = self.redos.pop().map(|replaced| self.put_back("Redone", replaced));
                self.undos.extend(redone);
            }
            Action::RecallIncident => {
                self.work.incident.is_set_aside = false;
                self.problem = None;
            }
            Action::Report(problem) => self.problem = problem,
        }
        Ok(())
    }

    fn grant(&mut self, request: Request) -> Result<(), String> {
        match request {
            Request::Show(chooser) => (self.chooser, self.problem) = (Some(chooser), None),
            Request::Open(offer) => {
                let view = offer.view(self.view);
                self.work.open(view, &offer).inspect_err(|_| self.doubt_incident(view))?;
                self.show_opened(view);
            }
            Request::Follow(fragment) => self.follow(&fragment)?,
            Request::Storm(policy) => {
                Rc::make_mut(&mut self.work.plan).lead_with(policy)?;
                self.show_opened(View::Storm);
            }
            Request::Complain(problem) => return Err(problem),
        }
        Ok(())
    }

    fn follow(&mut self, fragment: &str) -> Result<(), String> {
        let refuse = |cause: String| refusal("This link", &cause);
        match link::read(fragment).map_err(refuse)? {
            (view, Some(state)) => {
                self.work.restore(view, &state).map_err(refuse)?;
                self.links_followed += 1;
                self.show_opened(view);
            }
            (view, None) => self.show(view),
        }
        Ok(())
    }

    /// After an input for `view` was refused, an earlier incident's answer could pass for its own.
    fn doubt_incident(&mut self, view: View) {
        let could_mislead =
            self.view == View::Incident || self.work.differs(View::Incident, &self.pristine);
        self.work.incident.is_set_aside |= view == View::Incident && could_mislead;
    }

    /// Gives what it displaces in turn, so that even an undo loses nothing.
    fn put_back(&mut self, verb: &str, mut replaced: Replaced) -> Replaced {
        replaced.views.iter().for_each(|view| self.work.swap(*view, &mut replaced.work));
        self.show(if replaced.views.contains(&self.view) { self.view } else { replaced.views[0] });
        self.notice = Some(format!("{verb}: {}.", replaced.by));
        replaced
    }

    fn show_opened(&mut self, view: View) {
        self.start_document(view);
        self.openings += 1;
        self.show(view);
    }

    fn show(&mut self, view: View) {
        self.arrivals += 1;
        (self.view, self.chooser, self.problem) = (view, None, None);
    }
}

impl Action {
    /// What to call it if it removes or replaces work, and so can be undone.
    fn undo_as(&self) -> Option<&'static str> {
        Some(match self {
            Self::Ask(Request::Storm(_)) => "adding a policy to the storm",
            Self::Ask(_) | Self::OpenBuiltIn(_) | Self::Visit(Visit { entry: None, .. }) => {
                "opening a file, link or scenario"
            }
            Self::Visit(_) => "going Back or Forward",
            Self::Clear => "clearing the saved work",
            Self::Play(Command::UndoMove) => "taking back a move",
            Self::Play(Command::DiscardFork) => "discarding a fork",
            Self::Play(Command::StartGuide) => "starting the guide",
            Self::Weigh(Edit { undo_as, .. })
            | Self::Draft(Edit { undo_as, .. })
            | Self::Plan(Edit { undo_as, .. }) => (*undo_as)?,
            _ => return None,
        })
    }
}
