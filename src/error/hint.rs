//! The commands that we print for the user to paste. Each one reaches the same cluster as the command that printed it.

use std::fmt;
use std::sync::OnceLock;

static TYPED: OnceLock<TypedFlags> = OnceLock::new();

/// The flags of this run that a printed command repeats, each as `--name=value`. None of them holds a credential.
#[derive(Default)]
pub struct TypedFlags {
    /// The flags that kubectl has too.
    pub connection: Vec<String>,
    /// `--snapshot` and `--demo`.
    pub files: Vec<String>,
    pub namespace: Vec<String>,
    /// Where usage comes from, and how it becomes sizes.
    pub usage: Vec<String>,
    /// The names of the flags that were left out, or lost a password.
    pub withheld: Vec<String>,
}

impl TypedFlags {
    /// Errors arise in every layer, so the flags are kept here once and not passed down to each.
    pub fn remember(self) {
        TYPED.get_or_init(|| self);
    }

    pub fn get() -> &'static Self {
        TYPED.get_or_init(Self::default)
    }
}

/// It displays in backticks, for use in a sentence.
#[derive(Clone, Debug)]
pub struct Hint(Vec<String>);

/// A command of the plugin, for the cluster or the files that this run reads.
pub fn nodeagent(words: &[&str]) -> Hint {
    nodeagent_live(words).with(&TypedFlags::get().files)
}

/// A command of the plugin that needs the cluster itself, even if this run reads files.
pub fn nodeagent_live(words: &[&str]) -> Hint {
    kubectl(&[&["nodeagent"], words].concat())
}

/// A command of the plugin for one agent.
pub fn for_agent(command: &str, (namespace, agent): (&str, &str), flags: &[&str]) -> Hint {
    nodeagent(&[&[command, &format!("daemonset/{agent}"), "-n", namespace], flags].concat())
}

pub fn kubectl(words: &[&str]) -> Hint {
    Hint(vec!["kubectl".into()]).with(words).with(&TypedFlags::get().connection)
}

impl Hint {
    fn with(mut self, words: &[impl AsRef<str>]) -> Self {
        self.0.extend(words.iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn with_typed_namespace(self) -> Self {
        self.with(&TypedFlags::get().namespace)
    }

    pub fn with_usage_flags(self) -> Self {
        self.with(&TypedFlags::get().usage)
    }

    /// As a line for a shell.
    pub fn line(&self) -> String {
        self.0.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    }

    /// The same, with its output sent to a file.
    pub fn line_into(&self, file: &str) -> String {
        format!("{} > {}", self.line(), quoted(file))
    }
}

fn quoted(word: &str) -> String {
    shell_escape::unix::escape(word.into()).into_owned()
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.line())
    }
}
