//! How far back the checks of logs and of servers inside plugins see. A teardown sees further than
//! the case before it.

use std::collections::HashMap;

use super::instance::AppInstance;

/// The points from which those checks see.
pub(super) struct Outlook {
    /// A place in each log.
    logs: HashMap<String, u64>,
    /// The number of a reset of each service. One that is not here shows all since its start.
    resets: HashMap<String, u32>,
}

impl Outlook {
    /// As it is now.
    pub fn of(app: &AppInstance) -> Self {
        let resets = app.holders().into_iter().map(|it| (it.name.clone(), it.shown_from()));
        Self { logs: app.log_view.shown_from(), resets: resets.collect() }
    }

    pub fn restore(&self, app: &AppInstance) {
        app.log_view.show_from(&self.logs);
        for holder in app.holders() {
            holder.show_from(self.resets.get(&holder.name).copied().unwrap_or(0));
        }
    }
}
