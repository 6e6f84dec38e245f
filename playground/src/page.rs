//! Everything that the reader has chosen or edited, in every view.

use std::rc::Rc;

use yew::Reducible;

use crate::cursor::Motion;
use crate::evidence::Case;
use crate::incident::Incident;
use crate::intake::Offer;
use crate::link;
use crate::policy::Draft;
use crate::scenarios::{Command, Player, Story};
use crate::storm::Plan;

const OPENING_SCENARIO: &str = "lost-response";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Scenarios,
    Evidence,
    Policy,
    Storm,
    Incident,
}

impl View {
    pub const ALL: [Self; 5] =
        [Self::Scenarios, Self::Evidence, Self::Policy, Self::Storm, Self::Incident];

    /// Its name in links.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scenarios => "scenarios",
            Self::Evidence => "evidence",
            Self::Policy => "policy",
            Self::Storm => "storm",
            Self::Incident => "incident",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chooser {
    Catalogue,
    File,
}

pub enum Action {
    Show(Chooser),
    Hide(Chooser),
    /// The part of an address after its `#`.
    Follow(String),
    OpenBuiltIn(&'static str),
    Open(Offer),
    Play(Command),
    Replay(Motion),
    Weigh(Case),
    Draft(Draft),
    Plan(Plan),
    /// Takes the policy's text to the Storm view.
    Storm(String),
    Complain(String),
    DismissProblem,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub view: View,
    pub player: Player,
    pub case: Rc<Case>,
    pub draft: Rc<Draft>,
    pub plan: Rc<Plan>,
    pub incident: Incident,
    pub chooser: Option<Chooser>,
    /// Why the last thing asked for was not done.
    pub problem: Option<String>,
    /// How often something has replaced a view's contents. Back undoes each.
    pub openings: u32,
    pub links_followed: u32,
}

impl Page {
    pub fn new() -> Self {
        Self {
            view: View::Scenarios,
            player: Player::new(Story::built_in(OPENING_SCENARIO).expect("it is built in")),
            case: Rc::default(),
            draft: Rc::default(),
            plan: Rc::default(),
            incident: Incident::example(),
            chooser: None,
            problem: None,
            openings: 0,
            links_followed: 0,
        }
    }

    /// An action that fails changes nothing but the problem.
    pub fn obey(&mut self, action: Action) {
        if let Err(problem) = self.attempt(action) {
            self.problem = Some(problem);
        }
    }

    fn attempt(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Show(chooser) => (self.chooser, self.problem) = (Some(chooser), None),
            Action::Hide(chooser) if self.chooser == Some(chooser) => self.show(self.view),
            Action::Hide(_) => {}
            Action::Follow(fragment) => {
                let view = link::restore(&fragment, self)?;
                self.links_followed += 1;
                self.show(view);
            }
            Action::OpenBuiltIn(name) => {
                self.player = Player::new(Story::built_in(name)?);
                self.show_opened(View::Scenarios);
            }
            Action::Open(offer) => self.open(&offer)?,
            Action::Play(command) => self.player.obey(command)?,
            Action::Replay(motion) => self.incident.cursor = self.incident.cursor.after(motion),
            Action::Weigh(case) => self.case = case.into(),
            Action::Draft(draft) => self.draft = draft.into(),
            Action::Plan(plan) => self.plan = plan.into(),
            Action::Storm(policy) => {
                Rc::make_mut(&mut self.plan).lead_with(policy)?;
                self.show_opened(View::Storm);
            }
            Action::Complain(problem) => return Err(problem),
            Action::DismissProblem => self.problem = None,
        }
        Ok(())
    }

    fn open(&mut self, offer: &Offer) -> Result<(), String> {
        let view = match (offer.view(), self.view) {
            (Some(View::Policy), View::Storm) => View::Storm,
            (None, View::Evidence) => View::Scenarios,
            (plain, current) => plain.unwrap_or(current),
        };
        match view {
            View::Incident => self.incident = Incident::from_bytes(&offer.name, &offer.bytes)?,
            View::Policy | View::Storm => {
                let draft = Draft::from_bytes(&offer.name, &offer.bytes)?;
                if view == View::Storm {
                    return self.attempt(Action::Storm(draft.text));
                }
                self.draft = draft.into();
            }
            View::Scenarios | View::Evidence => {
                self.player = Player::new(Story::from_bytes(&offer.name, &offer.bytes)?);
            }
        }
        self.show_opened(view);
        Ok(())
    }

    fn show_opened(&mut self, view: View) {
        self.openings += 1;
        self.show(view);
    }

    fn show(&mut self, view: View) {
        (self.view, self.chooser, self.problem) = (view, None, None);
    }
}

impl Reducible for Page {
    type Action = Action;

    fn reduce(mut self: Rc<Self>, action: Action) -> Rc<Self> {
        Rc::make_mut(&mut self).obey(action);
        self
    }
}
