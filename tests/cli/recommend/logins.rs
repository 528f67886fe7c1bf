//! Stores that want a tenant or a signature. Each is imitated in front of a real Prometheus.

mod live {
    use super::super::*;
    use crate::support::http::{respond, serve};

    #[test]
    fn mimir_s_default_tenant_is_tried_and_the_header_is_named_if_that_has_no_data() {
        let (setup, empty) = (Setup::new(), Prometheus::start(1000));
        write_history(&setup.prometheus, "default", &[]);
        let mimir = |tenant: &'static str| {
            let (full, empty) = (setup.prometheus.api.clone(), empty.api.clone());
            serve(move |request, stream| match request.headers().get("x-scope-orgid") {
                None => respond(stream, 401, &[], "no org id\n"),
                Some(given) => {
                    let answer = if given == tenant { &full } else { &empty }.get(&request.uri().to_string());
                    respond(stream, 200, &[], &answer.to_string())
                }
            })
        };
        assert_eq!(requests(&setup.run_at(&mimir("anonymous"), "").ok()), REQUESTS);
        let url = mimir("prod");
        setup.run_at(&url, "").exits(2).says("tenant anonymous").says("--prometheus-header 'X-Scope-OrgID: NAME'");
        setup.run_at(&url, "--prometheus-header X-Scope-OrgID:test").exits(2).says("check the tenant");
        assert_eq!(requests(&setup.run_at(&url, "--prometheus-header X-Scope-OrgID:prod").ok()), REQUESTS);
    }

    #[cfg(unix)]
    #[test]
    fn requests_to_amazon_are_signed_with_the_credentials_of_the_environment_or_the_command_line() {
        use std::os::unix::fs::PermissionsExt;

        let setup = Setup::new();
        write_history(&setup.prometheus, "default", &[]);
        let api = setup.prometheus.api.clone();
        let url = serve(move |request, stream| {
            let header = |name| request.headers().get(name).map_or("", |value| value.to_str().unwrap());
            let scope = format!("{}/eu-west-1/aps/aws4_request", &header("x-amz-date")[..8]);
            let start = format!(
                "AWS4-HMAC-SHA256 Credential=GOOD/{scope}, SignedHeaders=host;x-amz-date;x-amz-security-token,"
            );
            let query = request.uri().to_string().replace("/workspaces/ws-1", "");
            match header("authorization").starts_with(&start) && header("x-amz-security-token") == "session22" {
                true => respond(stream, 200, &[], &api.get(&query).to_string()),
                false => respond(
                    stream,
                    403,
                    &[],
                    &json!({"message": format!("bad {}", header("x-amz-security-token"))}).to_string(),
                ),
            }
        });
        let run = |variables: &[(&str, &str)]| {
            let flags =
                format!("--prometheus {url}/workspaces/ws-1/api/v1/query --prometheus-aws-region eu-west-1 -v 9");
            let mut command =
                setup.sandbox.command(&format!("recommend --snapshot cluster.json --window 2d -o json {flags}"));
            Run::of(command.env("PATH", setup.sandbox.path()).envs(variables.iter().copied()))
                .never_says("session22")
                .never_says("hunter22")
        };
        run(&[]).exits(2).says("logging in failed").says("aws is not on the PATH");
        let given =
            |id| [("AWS_ACCESS_KEY_ID", id), ("AWS_SECRET_ACCESS_KEY", "hunter22"), ("AWS_SESSION_TOKEN", "session22")];
        assert_eq!(requests(&run(&given("GOOD")).ok()), REQUESTS);
        run(&given("OTHER")).exits(2).says("403").says("aps:QueryMetrics");

        let issued =
            json!({"Version": 1, "AccessKeyId": "GOOD", "SecretAccessKey": "hunter22", "SessionToken": "session22"});
        let script =
            format!("#!/bin/sh\n[ \"$*\" = 'configure export-credentials --format process' ] && echo '{issued}'\n");
        std::fs::set_permissions(setup.sandbox.write("aws", script), std::fs::Permissions::from_mode(0o755)).unwrap();
        assert_eq!(requests(&run(&[]).ok()), REQUESTS);
    }
}
