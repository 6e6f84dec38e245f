//! What the reader has chosen or edited, in every view.

use std::rc::Rc;

use crate::evidence::Case;
use crate::incident::Incident;
use crate::policy::Draft;
use crate::scenarios::{Player, Story};
use crate::shell::{Offer, View, link};
use crate::storm::Plan;

#[derive(Clone, Debug, PartialEq)]
pub struct Work {
    pub player: Player,
    pub case: Rc<Case>,
    pub draft: Rc<Draft>,
    pub plan: Rc<Plan>,
    pub incident: Incident,
    /// The number of each view's [document](super::history).
    pub documents: [usize; View::ALL.len()],
}

impl Work {
    pub fn new() -> Self {
        Self {
            player: Player::guided(),
            case: Rc::default(),
            draft: Rc::default(),
            plan: Rc::default(),
            incident: Incident::example(),
            documents: View::ALL.map(|view| view as usize),
        }
    }

    pub fn document(&self, view: View) -> usize {
        self.documents[view as usize]
    }

    /// Whether a view holds nothing that the reader could have pasted in.
    pub fn is_built_in(&self, view: View) -> bool {
        match view {
            View::Scenarios => self.player.story().built_in_name().is_some(),
            View::Evidence => true,
            View::Policy | View::Storm | View::Incident => false,
        }
    }

    /// What of a view's work may leave the tab: all but a reply that was tried.
    pub fn shared(&self, view: View) -> String {
        let mut work = self.clone();
        Rc::make_mut(&mut work.draft).reply = None;
        work.save(view)
    }

    /// A view's work, as the JSON that links and storage hold.
    pub fn save(&self, view: View) -> String {
        let state = match view {
            View::Scenarios => self.player.save(),
            View::Evidence => serde_json::to_string(&*self.case),
            View::Policy => serde_json::to_string(&*self.draft),
            View::Storm => serde_json::to_string(&*self.plan),
            View::Incident => self.incident.save(),
        };
        state.expect("a view's state is plain data")
    }

    /// A state that is refused changes nothing.
    pub fn restore(&mut self, view: View, state: &str) -> Result<(), String> {
        match view {
            View::Scenarios => self.player = Player::restore(state)?,
            View::Evidence => self.case = link::parse::<Case>(state)?.checked()?.into(),
            View::Policy => self.replace_draft(link::parse(state)?),
            View::Storm => self.plan = link::parse::<Plan>(state)?.checked()?.into(),
            View::Incident => self.incident = Incident::restore(state)?,
        }
        Ok(())
    }

    pub fn open(&mut self, view: View, Offer { name, bytes }: &Offer) -> Result<(), String> {
        match view {
            View::Incident => self.incident = Incident::from_bytes(name, bytes)?,
            View::Policy => self.replace_draft(Draft::from_bytes(name, bytes)?),
            View::Storm => {
                Rc::make_mut(&mut self.plan).lead_with(Draft::from_bytes(name, bytes)?.text)?;
            }
            View::Scenarios | View::Evidence => {
                self.player = Player::new(Story::from_bytes(name, bytes)?);
            }
        }
        Ok(())
    }

    /// The reply that was being tried stays, to be tried against the new policy.
    fn replace_draft(&mut self, mut draft: Draft) {
        draft.reply = draft.reply.or_else(|| self.draft.reply.clone());
        self.draft = draft.into();
    }

    pub fn differs(&self, view: View, other: &Self) -> bool {
        match view {
            View::Scenarios => self.player != other.player,
            View::Evidence => self.case != other.case,
            View::Policy => self.draft != other.draft,
            View::Storm => self.plan != other.plan,
            View::Incident => self.incident != other.incident,
        }
    }

    pub fn swap(&mut self, view: View, other: &mut Self) {
        use std::mem::swap;
        swap(&mut self.documents[view as usize], &mut other.documents[view as usize]);
        match view {
            View::Scenarios => swap(&mut self.player, &mut other.player),
            View::Evidence => swap(&mut self.case, &mut other.case),
            View::Policy => swap(&mut self.draft, &mut other.draft),
            View::Storm => swap(&mut self.plan, &mut other.plan),
            View::Incident => swap(&mut self.incident, &mut other.incident),
        }
    }
}
