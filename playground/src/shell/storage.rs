//! Work in the browser's own storage, in the same JSON as its link.
//!
//! A tab keeps its own copy, so two tabs never disturb each other. A new tab starts from the latest
//! work of any.

use web_sys::Storage;

#[derive(Clone, Copy)]
pub enum Store {
    /// It lasts through a reload, until the tab is closed.
    Tab,
    Browser,
}

impl Store {
    pub fn read(self, name: &str) -> Option<String> {
        self.open()?.get_item(&key(name)).ok()?
    }

    /// Keeps `state`, or with `None` forgets it. Says whether the browser allowed that.
    pub fn write(self, name: &str, state: Option<&str>) -> bool {
        let Some(storage) = self.open() else { return state.is_none() };
        // Older work must not come back in place of work that did not fit.
        storage.remove_item(&key(name)).ok();
        state.is_none_or(|state| storage.set_item(&key(name), state).is_ok())
    }

    fn open(self) -> Option<Storage> {
        let window = web_sys::window()?;
        match self {
            Self::Tab => window.session_storage().ok()?,
            Self::Browser => window.local_storage().ok()?,
        }
    }
}

fn key(name: &str) -> String {
    format!("indoubt/v1/{name}")
}
