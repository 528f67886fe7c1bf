//! Certificates of servers and of clients.

mod live {
    use std::io::{self, BufRead, BufReader, Write};
    use std::net::{TcpListener, TcpStream};

    use openssl::hash::MessageDigest;
    use openssl::nid::Nid;
    use openssl::pkey::PKey;
    use openssl::ssl::{Ssl, SslContext, SslContextBuilder, SslMethod, SslVerifyMode, SslVersion};
    use openssl::symm::Cipher;

    use crate::connection::issuing::{Issued, Wanted, curve, encoded, rsa};
    use crate::connection::*;
    use crate::support::proxy::Fault;

    /// Puts TLS with any chain, leaf first, in front of the cluster, as a load balancer does. Returns the URL.
    fn front(lab: &Lab, chain: &[&Issued], adjust: impl FnOnce(&mut SslContextBuilder)) -> String {
        let mut context = SslContext::builder(SslMethod::tls_server()).unwrap();
        context.set_security_level(0);
        context.set_certificate(&chain[0].certificate).unwrap();
        context.set_private_key(&chain[0].key).unwrap();
        chain[1..].iter().for_each(|next| context.add_extra_chain_cert(next.certificate.clone()).unwrap());
        adjust(&mut context);
        let (context, behind) = (context.build(), lab.plain_proxy(|_| Fault::None).replace("http://", ""));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (ssl, behind) = (Ssl::new(&context).unwrap(), behind.clone());
                std::thread::spawn(move || pass_on_one_get(ssl, &client, &behind));
            }
        });
        url
    }

    fn pass_on_one_get(ssl: Ssl, mut client: &TcpStream, behind: &str) -> io::Result<u64> {
        // After a failed handshake the socket stays open, because a reset could overtake the alert.
        let Ok(mut secured) = ssl.accept(client) else { return io::copy(&mut client, &mut io::sink()) };
        let lines = BufReader::new(&mut secured).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let mut server = TcpStream::connect(behind)?;
        write!(server, "{}\r\n\r\n", lines.collect::<Vec<_>>().join("\r\n"))?;
        io::copy(&mut server, &mut secured)
    }

    fn trusting(url: &str, pem: &str) -> Value {
        json!({"server": url, "certificate-authority-data": encoded(pem)})
    }

    fn anyone() -> Value {
        json!({"token": "unused"})
    }

    fn holder(issued: &Issued) -> Value {
        json!({"client-certificate-data": encoded(issued.pem()), "client-key-data": encoded(issued.key_pem())})
    }

    #[test]
    fn a_servers_certificate_gets_kubectls_verdict() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let root = Wanted::authority("root").self_signed();
        let sound = Wanted::default;
        for (name, wanted, verdict) in [
            ("sound", sound(), CONNECTS),
            ("P-521", Wanted { key: curve(Nid::SECP521R1), ..sound() }, CONNECTS),
            ("Ed25519", Wanted { key: PKey::generate_ed25519().unwrap(), ..sound() }, CONNECTS),
            ("RSA 1024", Wanted { key: rsa(1024), ..sound() }, CONNECTS),
            ("marked as an authority", Wanted { is_authority: true, ..sound() }, CONNECTS),
            ("for servers", Wanted { extended_usage: Some("serverAuth"), ..sound() }, CONNECTS),
            ("for any use", Wanted { extended_usage: Some("anyExtendedKeyUsage"), ..sound() }, CONNECTS),
            ("for clients", Wanted { extended_usage: Some("clientAuth"), ..sound() }, Err("leaves out servers")),
            ("for gated cryptography", Wanted { extended_usage: Some("msSGC"), ..sound() }, Err("leaves out servers")),
            ("RSA 768", Wanted { key: rsa(768), ..sound() }, Err("key too weak")),
            ("SHA-1", Wanted { digest: MessageDigest::sha1(), ..sound() }, Err("too weak")),
            ("expired", Wanted { days: (-9, -2), ..sound() }, Err("CN=leaf\" expired on")),
            ("early", Wanted { days: (2, 9), ..sound() }, Err("is not valid before")),
            (
                "elsewhere",
                Wanted { hosts: &["a.example", "::2"], ..sound() },
                Err("for a.example, ::2, not for 127.0.0.1"),
            ),
            ("only a common name", Wanted { name: "127.0.0.1", hosts: &[], ..sound() }, Err("no subject alternative")),
        ] {
            let url = front(&lab, &[&wanted.signed_by(&root)], |_| {});
            both.case(name, trusting(&url, &root.pem()), anyone(), verdict);
        }
        for (name, wanted, server_name, verdict) in [
            ("a name", Wanted { hosts: &["api.example"], ..sound() }, "API.example", CONNECTS),
            ("a final dot", Wanted { hosts: &["api.example"], ..sound() }, "api.example.", CONNECTS),
            ("an empty name", sound(), "", CONNECTS),
            ("an address", Wanted { hosts: &["192.0.2.1"], ..sound() }, "192.0.2.1", CONNECTS),
            ("a wildcard", Wanted { hosts: &["*.a.example"], ..sound() }, "api.a.example", CONNECTS),
            ("two levels", Wanted { hosts: &["*.a.example"], ..sound() }, "x.api.a.example", Err("not for")),
            ("part of a label", Wanted { hosts: &["a*.a.example"], ..sound() }, "api.a.example", Err("not for")),
            ("a leading dot", Wanted { hosts: &["api.a.example"], ..sound() }, ".a.example", Err("no host name")),
            ("the common name", Wanted { name: "api.example", ..sound() }, "api.example", Err("not for api.example")),
            ("version 1", Wanted { name: "api", is_version_1: true, ..sound() }, "api", Err("no subject alternative")),
        ] {
            let url = front(&lab, &[&wanted.signed_by(&root)], |_| {});
            both.case(
                name,
                trusting(&url, &root.pem()).with(json!({"tls-server-name": server_name})),
                anyone(),
                verdict,
            );
        }
        both.agrees();
    }

    #[test]
    fn a_chain_is_trusted_where_kubectl_trusts_it() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let [root, impostor, other] = ["root", "root", "other"].map(|name| Wanted::authority(name).self_signed());
        let middle = Wanted::authority("middle").signed_by(&root);
        let below = |issuer: &Issued| Wanted::default().signed_by(issuer);
        let (leaf, direct) = (below(&middle), below(&root));
        let own_authority = || Wanted { is_authority: true, ..Wanted::default() };
        let [alone, twin] = [(); 2].map(|()| own_authority().self_signed());
        let plain = Wanted::default().self_signed();
        let signer = Wanted { only_signs_certificates: true, ..own_authority() }.self_signed();
        let lost_signer =
            Wanted { only_signs_certificates: true, hosts: &["a.example"], ..own_authority() }.self_signed();
        let lapsed = Wanted { days: (-9, -2), ..own_authority() }.self_signed();
        let misnamed = Wanted { hosts: &["a.example"], ..own_authority() }.self_signed();
        let old_root = Wanted { days: (-9, -2), key: root.key.clone(), ..Wanted::authority("root") }.self_signed();
        let first_root = Wanted { is_version_1: true, ..Wanted::authority("first") }.self_signed();
        let sha1_root = Wanted { digest: MessageDigest::sha1(), ..Wanted::authority("sha1") }.self_signed();
        let no_authority = Wanted { name: "node", ..Wanted::default() }.signed_by(&root);
        let client_middle =
            Wanted { extended_usage: Some("clientAuth"), ..Wanted::authority("clients") }.signed_by(&root);
        let unmarked = Wanted { name: "unmarked", only_signs_certificates: true, ..Wanted::default() }.self_signed();
        let any_root = Wanted { extended_usage: Some("anyExtendedKeyUsage"), ..Wanted::authority("any") }.self_signed();
        let broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
        let unknown = Err("is signed by an authority that is not in the kubeconfig's certificate-authority-data");
        for (name, chain, trusted, verdict) in [
            ("its own authority", &[&alone][..], alone.pem(), CONNECTS),
            ("self-signed", &[&plain], plain.pem(), CONNECTS),
            ("its own authority, only for signing", &[&signer], signer.pem(), CONNECTS),
            ("only for signing, and elsewhere", &[&lost_signer], lost_signer.pem(), Err("not for 127.0.0.1")),
            ("only for signing, and not trusted", &[&signer], alone.pem(), Err("is not in")),
            ("its own authority, expired", &[&lapsed], lapsed.pem(), Err("expired on")),
            ("its own authority, elsewhere", &[&misnamed], misnamed.pem(), Err("not for 127.0.0.1")),
            ("a look-alike", &[&twin], alone.pem(), Err("is self-signed, and is not in")),
            ("a whole chain", &[&leaf, &middle], root.pem(), CONNECTS),
            ("a chain out of order", &[&leaf, &other, &root, &middle], root.pem(), CONNECTS),
            ("the middle is trusted", &[&leaf], middle.pem(), CONNECTS),
            ("the leaf is trusted", &[&leaf, &middle], leaf.pem(), CONNECTS),
            ("the middle is missing", &[&leaf], root.pem(), unknown),
            ("another root", &[&direct], other.pem(), unknown),
            ("another root of the same name", &[&direct], impostor.pem(), unknown),
            ("two roots of the same name", &[&direct], impostor.pem() + &root.pem(), CONNECTS),
            ("the same two, swapped", &[&direct], root.pem() + &impostor.pem(), CONNECTS),
            ("two impostors", &[&direct], impostor.pem() + &Wanted::authority("root").self_signed().pem(), unknown),
            ("an expired root", &[&direct], old_root.pem(), Err("authority's certificate")),
            ("an expired root and its renewal", &[&direct], old_root.pem() + &root.pem(), CONNECTS),
            ("a root of version 1", &[&below(&first_root)], first_root.pem(), CONNECTS),
            ("a root that signed itself with SHA-1", &[&below(&sha1_root)], sha1_root.pem(), CONNECTS),
            ("signed by a leaf", &[&below(&no_authority), &no_authority], root.pem(), Err("CN=node")),
            ("signed by a trusted leaf", &[&below(&no_authority)], no_authority.pem(), Err("CN=node")),
            (
                "signed by an authority for clients",
                &[&below(&client_middle), &client_middle],
                root.pem(),
                Err("leaves out servers"),
            ),
            (
                "a root that is not marked as one",
                &[&below(&unmarked)],
                unmarked.pem(),
                Err("not marked as an authority"),
            ),
            ("a root for any use", &[&below(&any_root)], any_root.pem(), CONNECTS),
            ("a messy bundle", &[&direct], format!("# a\n{broken}{0}{0}", root.pem()).replace('\n', "\r\n"), CONNECTS),
            ("no certificate", &[&direct], broken.to_owned(), Err("holds no certificate")),
        ] {
            both.case(name, trusting(&front(&lab, chain, |_| {}), &trusted), anyone(), verdict);
        }

        let url = front(&lab, &[&direct], |_| {});
        both.case("no authority", json!({"server": url}), anyone(), Err("not in this system's trust store"));
        both.case("unverified", json!({"server": url, "insecure-skip-tls-verify": true}), anyone(), CONNECTS);
        both.variables = vec![("SSL_CERT_FILE", lab.write("system.pem", root.pem()).display().to_string())];
        both.case("the system's authority", json!({"server": url}), anyone(), CONNECTS);
        both.case("the system's, beside a given one", trusting(&url, &other.pem()), anyone(), unknown);
        both.agrees();
    }

    #[test]
    fn a_handshake_ends_as_kubectls_does() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let root = Wanted::authority("root").self_signed();
        let leaf = Wanted { key: rsa(2048), ..Wanted::default() }.signed_by(&root);
        for (version, ciphers, verdict) in [
            (SslVersion::TLS1_2, "DEFAULT", CONNECTS),
            (SslVersion::TLS1_2, "ECDHE-RSA-AES128-SHA", CONNECTS),
            (SslVersion::TLS1_2, "AES128-GCM-SHA256", Err("could be agreed on")),
            (SslVersion::TLS1_1, "DEFAULT", Err("could be agreed on")),
        ] {
            let url = front(&lab, &[&leaf], |server| {
                server.set_max_proto_version(Some(version)).unwrap();
                server.set_cipher_list(ciphers).unwrap();
            });
            both.case(&format!("{version:?} {ciphers}"), trusting(&url, &root.pem()), anyone(), verdict);
        }
        let url = front(&lab, &[&leaf], |server| {
            server.cert_store_mut().add_cert(root.certificate.clone()).unwrap();
            server.set_verify(SslVerifyMode::PEER | SslVerifyMode::FAIL_IF_NO_PEER_CERT);
        });
        for (name, user, verdict) in [
            ("a known client", holder(&leaf), CONNECTS),
            ("no client certificate", anyone(), Err("wants a client certificate")),
            ("a stranger", holder(&Wanted::default().self_signed()), Err("refuses the client certificate \"O=")),
        ] {
            both.case(name, trusting(&url, &root.pem()), user, verdict);
        }
        both.agrees();
    }

    #[test]
    fn a_client_certificate_works_on_the_real_server_where_kubectls_does() {
        let lab = Lab::new();
        let mut both = Comparison::on(&lab);
        let authority = Issued::read(&lab.plane().folder, "ca");
        let issue = |wanted: Wanted| wanted.signed_by(&authority);
        let sound = Wanted::default;
        for (name, wanted, verdict) in [
            ("version 1", Wanted { is_version_1: true, key: rsa(2048), ..sound() }, CONNECTS),
            ("P-384", Wanted { key: curve(Nid::SECP384R1), ..sound() }, CONNECTS),
            ("P-521", Wanted { key: curve(Nid::SECP521R1), ..sound() }, CONNECTS),
            ("Ed25519", Wanted { key: PKey::generate_ed25519().unwrap(), ..sound() }, CONNECTS),
            ("RSA 1024", Wanted { key: rsa(1024), ..sound() }, CONNECTS),
            ("expired", Wanted { days: (-9, -2), ..sound() }, Err("CN=leaf\" expired on")),
        ] {
            both.case(name, cluster(&lab), holder(&issue(wanted)), verdict);
        }
        let (on_curve, on_rsa) = (issue(sound()), issue(Wanted { key: rsa(2048), ..sound() }));
        let parameters = b"-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
        let sec1 = [&parameters[..], &on_curve.key.ec_key().unwrap().private_key_to_pem().unwrap()].concat();
        let locked = on_rsa.key.private_key_to_pem_pkcs8_passphrase(Cipher::aes_128_cbc(), b"secret").unwrap();
        for (name, issued, key, verdict) in [
            ("SEC 1 with parameters", &on_curve, sec1, CONNECTS),
            ("PKCS 1", &on_rsa, on_rsa.key.rsa().unwrap().private_key_to_pem().unwrap(), CONNECTS),
            ("a passphrase", &on_rsa, locked, Err("no passphrase")),
            ("another's key", &on_rsa, on_curve.key_pem().into(), Err("does not belong to the client certificate")),
            ("no key", &on_rsa, Vec::new(), Err("has no key")),
        ] {
            both.case(name, cluster(&lab), holder(issued).with(json!({"client-key-data": encoded(key)})), verdict);
        }
        let middle = issue(Wanted::authority("middle"));
        let leaf = sound().signed_by(&middle);
        lab.write("all.pem", leaf.key_pem() + &leaf.pem() + &middle.pem());
        both.case(
            "one file",
            cluster(&lab),
            json!({"client-certificate": "all.pem", "client-key": "all.pem"}),
            CONNECTS,
        );
        both.agrees();
    }
}
