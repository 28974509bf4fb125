//! Has a random value that `with` or a row gives drawn once, however often its name is used.

use super::Frame;
use crate::check::JsonTemplate;
use crate::source::Located;

/// Takes the random values out of a frame, as `vars` that are filled when its checks begin. The frame
/// that is left refers to those. `level` tells the frames of one check apart.
pub(super) fn split(frame: &Frame, level: usize) -> (Frame, Frame) {
    let is_random = |it: &JsonTemplate| it.names().iter().any(|it| it.starts_with("random."));
    if !frame.iter().any(|(_, value)| is_random(value)) {
        return (frame.clone(), Frame::default());
    }
    let (mut left, mut drawn) = (frame.to_vec(), Vec::new());
    for (name, value) in left.iter_mut().filter(|(_, value)| is_random(value)) {
        let variable = format!("uat_drawn_{level}_{name}");
        let reference = JsonTemplate::parse(&format!("{{{{{variable}}}}}").into());
        let reference = Located { value: reference, origin: value.origin.clone() };
        drawn.push((variable, std::mem::replace(value, reference)));
    }
    (left.into(), drawn.into())
}
