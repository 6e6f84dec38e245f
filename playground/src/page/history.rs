//! What Back and Forward do.
//!
//! Each view shows one *document*. Opening something starts a new one, and typing changes the one
//! that is there. A history entry names a document, and shows it as it was last left. So Back never
//! undoes an edit, and Forward brings back whatever Back took off the screen.

use super::{Page, Work};
use crate::cursor::Motion;
use crate::scenarios::Command;
use crate::shell::address::Entry;
use crate::shell::{View, link};

/// The browser has come to an address, by Back, Forward or a link.
pub struct Visit {
    pub fragment: String,
    /// `None` for a link.
    pub entry: Option<Entry>,
    /// The entry's document as it was last left, if the tab still has it.
    pub shelved: Option<String>,
}

impl Page {
    pub fn entry(&self) -> Entry {
        let player = &self.work.player;
        let document = self.work.document(self.view);
        Entry { document, ending: player.ending_index(), step: player.step() }
    }

    /// Whether the reader has changed view, opened something or forked since `before`.
    pub(super) fn has_moved_on_from(&self, view: View, before: &Work) -> bool {
        let endings = |work: &Work| work.player.story().endings.len();
        self.view != view
            || self.work.document(view) != before.document(view)
            || endings(&self.work) > endings(before)
    }

    pub(super) fn start_document(&mut self, view: View) {
        self.latest_document += 1;
        self.work.documents[view as usize] = self.latest_document;
    }

    pub(super) fn visit(
        &mut self,
        Visit { fragment, entry, shelved }: Visit,
    ) -> Result<(), String> {
        let (Some(entry), Ok((view, linked))) = (entry, link::read(&fragment)) else {
            return self.follow(&fragment);
        };
        if entry.document != self.work.document(view)
            && let Some(state) = shelved.or(linked)
        {
            self.work.restore(view, &state)?;
            self.work.documents[view as usize] = entry.document;
            self.latest_document = self.latest_document.max(entry.document);
            // Looking back is not new work, for another tab to start from.
            self.links_followed += 1;
        }
        let player = &mut self.work.player;
        // A fork may have been discarded since.
        if entry.document == self.work.documents[View::Scenarios as usize]
            && entry.ending < player.story().endings.len()
        {
            if entry.ending != player.ending_index() {
                player.obey(Command::ChooseEnding(entry.ending))?;
            }
            player.obey(Command::Go(Motion::GoTo(entry.step)))?;
        }
        self.show(view);
        Ok(())
    }
}
