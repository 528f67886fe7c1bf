//! How a command ends. The values are its exit codes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// The command did its job, perhaps with warnings or skipped objects.
    Done = 0,
    /// The command found a difference or a problem, or a dry run with `--exit-code` has work to do.
    Found = 1,
    /// The command failed, and has already printed why.
    Failed = 2,
}

impl Outcome {
    pub fn found_if(found: bool) -> Self {
        if found { Self::Found } else { Self::Done }
    }
}
