//! The name and the tag of a container's image.

/// An image without its registry, which a mirror or the runtime may have changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image<'a> {
    pub name: &'a str,
    /// Empty if it has only a digest.
    pub tag: &'a str,
}

impl<'a> Image<'a> {
    /// Returns `None` for a bare digest, by which some runtimes name an image.
    pub fn parse(text: &'a str) -> Option<Self> {
        let last = text.split('@').next()?.rsplit('/').next()?;
        let (name, tag) = last.split_once(':').unwrap_or((last, ""));
        (!name.is_empty() && name != "sha256").then_some(Self { name, tag })
    }
}
