//! Lets a guest follow each of its hosts without waiting for any. All is as of the last look.

use super::Neighbours;

impl Neighbours {
    /// The ids of those that live.
    pub fn hosts(&self) -> Vec<String> {
        let own = self.own.notice();
        let hosts = self.living().filter(|it| it.is_host && !it.has_left);
        hosts.filter(|it| self.is_guest(&own, it)).map(|it| it.id.clone()).collect()
    }

    /// Asks the hosts to record what their services have seen, and gives the question's number.
    pub fn ask_hosts(&self) -> usize {
        self.own.change(|it| it.asked += 1);
        self.own.notice().asked
    }

    /// The number of the last question that the host has answered. Nothing once it has ended as
    /// it should.
    pub fn last_answer_of(&self, host: &str) -> Option<usize> {
        let Some(other) = self.others.get(host) else { return Some(0) };
        let answered = other.notice.answered.get(&self.own.notice().id);
        (!other.notice.has_left).then(|| answered.copied().unwrap_or(0))
    }
}
