//! The `oidc` auth provider, with an issuer that takes each refresh token once.

mod live {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::{Arc, Mutex};

    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

    use crate::connection::*;
    use crate::support::http::{respond, serve};
    use crate::support::proxy::Fault;

    fn id_token(expiry: i64) -> String {
        format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(json!({"exp": expiry}).to_string()))
    }

    /// Its ID tokens end in the year 2096. `login` is what the form must hold.
    fn issuer(login: &'static str) -> String {
        let round = AtomicUsize::new(0);
        serve(move |request, stream| {
            let (form, valid) = (String::from_utf8_lossy(request.body()), round.load(Ordering::Relaxed));
            let (status, answer) = if request.uri().path() == "/.well-known/openid-configuration" {
                (
                    200,
                    json!({"token_endpoint": format!("http://{}/token", request.headers()["host"].to_str().unwrap())}),
                )
            } else if form.contains(login) && form.contains(&format!("refresh_token=refresh-{valid}")) {
                round.store(valid + 1, Ordering::Relaxed);
                let refresh = format!("refresh-{}", valid + 1);
                (200, json!({"access_token": "a", "id_token": id_token(4_000_000_000), "refresh_token": refresh}))
            } else {
                (400, json!({"error": "invalid_grant"}))
            };
            respond(stream, status, &[("content-type", "application/json")], &answer.to_string())
        })
    }

    fn user(issuer: &str, more: Value) -> Value {
        let config = json!({"idp-issuer-url": issuer, "client-id": "cli", "refresh-token": "refresh-0"}).with(more);
        json!({"auth-provider": {"name": "oidc", "config": config}})
    }

    #[test]
    fn an_expired_token_is_renewed_and_saved_so_that_kubectl_can_go_on() {
        let lab = Lab::new();
        let seen = Arc::new(Mutex::new(String::new()));
        let noted = Arc::clone(&seen);
        let server = lab.plain_proxy(move |request| {
            *noted.lock().unwrap() = request.headers()["authorization"].to_str().unwrap().to_owned();
            Fault::Answer(json!({"kind": "List", "items": [], "metadata": {}}))
        });
        for (login, more) in [
            ("client_id=cli", json!({"id-token": id_token(1)})),
            ("client_secret=a+b", json!({"id-token": id_token(1), "client-secret": "a b"})),
            ("client_id=cli", json!({})),
        ] {
            let before = format!("# mine\n{}", kubeconfig(json!({"server": server}), user(&issuer(login), more)));
            let path = lab.write("config", &before);
            let link = lab.path().join(format!("link-{}", before.len()));
            std::fs::hard_link(&path, &link).unwrap();
            let lock = lab.write("config.lock", "");
            lab.run("nodes --kubeconfig config").exits(2).says("config.lock");
            std::fs::remove_file(lock).unwrap();
            lab.run("nodes --kubeconfig config -v 9").ok().never_says("refresh-").never_says(&id_token(4_000_000_000));
            assert_eq!(*seen.lock().unwrap(), format!("Bearer {}", id_token(4_000_000_000)));
            let expected = before.replace("refresh-0", "refresh-1").replace(&id_token(1), &id_token(4_000_000_000));
            let first_token = format!(r#""id-token": "{}", "#, id_token(4_000_000_000));
            let saved = std::fs::read_to_string(&path).unwrap();
            assert!(saved.replace(&first_token, "") == expected && saved.contains("id-token"), "{saved}");
            // The file is written in place, so its owner stays.
            assert_eq!(std::fs::read_to_string(link).unwrap(), saved);
            lab.run("nodes --kubeconfig config").ok();
        }
    }

    #[test]
    fn a_refresh_token_that_is_used_up_is_refused_as_by_kubectl() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let stale = user(&issuer("client_id=cli"), json!({"refresh-token": "old"}));
        both.case("used up", cluster(&lab), stale, Err("invalid_grant\nhint: log in again"));
        both.agrees();
    }
}
