//! The page's state: the reader's work, which view shows it, and what can be undone.

pub mod keeping;
#[cfg(test)]
mod tests;
mod work;

use std::rc::Rc;

use work::Work;
use yew::Reducible;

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
    /// Back or Forward has come to an address that the page wrote.
    Return(String),
    OpenBuiltIn(&'static str),
    Play(Command),
    Replay(Motion),
    Weigh(Edit<Case>),
    Draft(Edit<Draft>),
    Plan(Edit<Plan>),
    Clear,
    Undo,
    Redo,
    DismissProblem,
}

/// What some views held before an action replaced it.
#[derive(Clone, Debug, PartialEq)]
pub struct Replaced {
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
    /// How often something has been opened. Each is a new place in the browser's history.
    pub openings: u32,
    /// How often a view has been shown, or given work that was not typed into it.
    pub arrivals: u32,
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
            openings: 0,
            arrivals: 0,
            links_followed: 0,
            clearings: 0,
        }
    }

    /// The current view and nothing of the others, or `None` if that is too large.
    pub fn link(&self) -> Option<String> {
        link::write(self.view, &self.work.save(self.view))
    }

    /// An action that fails changes nothing but the problem.
    pub fn obey(&mut self, action: Action) {
        let before = action.is_destructive().then(|| self.work.clone());
        if let Err(problem) = self.attempt(action) {
            self.problem = Some(problem);
        } else if let Some(work) = before {
            let was_replaced = |view: &View| work.differs(*view, &self.work);
            let views: Vec<_> = View::ALL.into_iter().filter(was_replaced).collect();
            if !views.is_empty() {
                self.undos.drain(..self.undos.len().saturating_sub(MOST_UNDOS - 1));
                self.undos.push(Replaced { views, work });
                self.redos.clear();
            }
        }
    }

    fn attempt(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Ask(request) => self.grant(request)?,
            Action::Hide(chooser) if self.chooser == Some(chooser) => {
                (self.chooser, self.problem) = (None, None);
            }
            Action::Hide(_) => {}
            // The address may be older than the work in another view, which must not go back.
            Action::Return(fragment) => match link::read(&fragment) {
                Ok((view, _)) if view != self.view => self.show(view),
                _ => self.grant(Request::Follow(fragment))?,
            },
            Action::OpenBuiltIn(name) => {
                self.work.player = Player::new(Story::built_in(name)?);
                self.show_opened(View::Scenarios);
            }
            Action::Play(command) => {
                self.work.player.obey(command)?;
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
                self.clearings += 1;
                self.show(self.view);
            }
            Action::Undo => {
                let undone = self.undos.pop().map(|replaced| self.put_back(replaced));
                self.redos.extend(undone);
            }
            Action::Redo => {
                let redone = self.redos.pop().map(|replaced| self.put_back(replaced));
                self.undos.extend(redone);
            }
            Action::DismissProblem => self.problem = None,
        }
        Ok(())
    }

    fn grant(&mut self, request: Request) -> Result<(), String> {
        match request {
            Request::Show(chooser) => (self.chooser, self.problem) = (Some(chooser), None),
            Request::Open(offer) => {
                let view = offer.view(self.view);
                self.work.open(view, &offer)?;
                self.show_opened(view);
            }
            Request::Follow(fragment) => {
                let followed = link::read(&fragment).and_then(|(view, state)| {
                    if let Some(state) = state {
                        self.work.restore(view, &state)?;
                        self.links_followed += 1;
                    }
                    Ok(view)
                });
                self.show(followed.map_err(|cause| refusal("This link", &cause))?);
            }
            Request::Storm(policy) => {
                Rc::make_mut(&mut self.work.plan).lead_with(policy)?;
                self.show_opened(View::Storm);
            }
            Request::Complain(problem) => return Err(problem),
        }
        Ok(())
    }

    /// Gives what it displaces in turn, so that even an undo loses nothing.
    fn put_back(&mut self, mut replaced: Replaced) -> Replaced {
        replaced.views.iter().for_each(|view| self.work.swap(*view, &mut replaced.work));
        self.show(if replaced.views.contains(&self.view) { self.view } else { replaced.views[0] });
        replaced
    }

    fn show_opened(&mut self, view: View) {
        self.openings += 1;
        self.show(view);
    }

    fn show(&mut self, view: View) {
        self.arrivals += 1;
        (self.view, self.chooser, self.problem) = (view, None, None);
    }
}

impl Action {
    fn is_destructive(&self) -> bool {
        match self {
            Self::Ask(_) | Self::Return(_) | Self::OpenBuiltIn(_) | Self::Clear => true,
            Self::Play(command) => {
                matches!(command, Command::UndoMove | Command::DiscardFork | Command::StartGuide)
            }
            Self::Weigh(Edit { is_destructive, .. })
            | Self::Draft(Edit { is_destructive, .. })
            | Self::Plan(Edit { is_destructive, .. }) => *is_destructive,
            _ => false,
        }
    }
}

impl Reducible for Page {
    type Action = Action;

    fn reduce(mut self: Rc<Self>, action: Action) -> Rc<Self> {
        Rc::make_mut(&mut self).obey(action);
        self
    }
}
