//! kubectl's connection flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{OsStringValueParser, TypedValueParser};

use crate::model::duration::duration;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Cluster")]
pub struct ConnectionArgs {
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The kubeconfig file to use. kubectl's other connection flags, such as --as and --token, work too
    #[arg(long, global = true, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    #[arg(value_parser = OsStringValueParser::new().map(PathBuf::from))]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig cluster to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The kubeconfig user to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The address of the API server
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    pub server: Option<String>,
    /// A bearer token for the API server
    #[arg(long, global = true, hide_short_help = true, allow_hyphen_values = true)]
    pub token: Option<String>,
    /// A name for basic authentication, which a gateway in front of the API server may ask for
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub username: Option<String>,
    /// The password for --username
    #[arg(long, global = true, hide_short_help = true, allow_hyphen_values = true)]
    pub password: Option<String>,
    /// A user or service account to impersonate
    #[arg(long = "as", global = true, hide_short_help = true, value_name = "USER")]
    pub as_user: Option<String>,
    /// A UID to impersonate
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    pub as_uid: Option<String>,
    /// A group to impersonate; repeatable
    #[arg(long, global = true, hide_short_help = true, value_name = "GROUP")]
    pub as_group: Vec<String>,
    /// A user extra to impersonate; repeatable
    #[arg(long, global = true, hide_short_help = true, value_name = "KEY=VALUE")]
    pub as_user_extra: Vec<String>,
    /// The certificate of the authority that signed the server's
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub certificate_authority: Option<String>,
    /// A client certificate for TLS
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub client_certificate: Option<String>,
    /// The key of the client certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub client_key: Option<String>,
    /// Do not check the server's certificate
    #[arg(long, global = true, hide_short_help = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true", action = clap::ArgAction::Set)]
    #[arg(value_name = "BOOL", hide_default_value = true, hide_possible_values = true)]
    pub insecure_skip_tls_verify: bool,
    /// The name that the server's certificate must have
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub tls_server_name: Option<String>,
    /// The longest that one request may take, such as 30s. By default one fails after 65s of silence
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", value_parser = duration)]
    pub request_timeout: Option<Duration>,
    /// Do not ask for compressed answers
    #[arg(long, global = true, hide_short_help = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true", action = clap::ArgAction::Set)]
    #[arg(value_name = "BOOL", hide_default_value = true, hide_possible_values = true)]
    pub disable_compression: bool,
    /// Accepted as kubectl accepts it; nothing is cached
    #[arg(long, global = true, hide_short_help = true, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
}

impl ConnectionArgs {
    /// To kubectl an empty flag is an unset one, so that a script can pass `--context="$CONTEXT"`.
    pub fn without_empty(mut self) -> Self {
        for flag in [
            &mut self.context,
            &mut self.cluster,
            &mut self.user,
            &mut self.server,
            &mut self.token,
            &mut self.username,
            &mut self.password,
            &mut self.as_user,
            &mut self.as_uid,
            &mut self.certificate_authority,
            &mut self.client_certificate,
            &mut self.client_key,
            &mut self.tls_server_name,
        ] {
            flag.take_if(|value| value.is_empty());
        }
        self
    }
}
