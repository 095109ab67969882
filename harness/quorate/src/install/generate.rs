//! The Secrets that a profile asks quorate to make up.

use quorate_plan::{Content, Generated};
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use serde_json::{Value, json};

/// The Secret's manifest.
pub(super) fn secret(wanted: &Generated) -> Result<Value, rcgen::Error> {
    let data = match &wanted.content {
        Content::Password { key } => json!({key: crate::util::random_token()}),
        Content::Certificates { hosts } => certificates(hosts)?,
    };
    Ok(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": wanted.name}, "stringData": data}))
}

/// A fresh authority, a certificate for servers and peers, and one for clients.
pub fn certificates(hosts: &[String]) -> Result<Value, rcgen::Error> {
    let named = |hosts: &[String], name: &str| {
        let mut params = CertificateParams::new(hosts)?;
        params.distinguished_name.push(DnType::CommonName, name);
        Ok::<_, rcgen::Error>(params)
    };
    let mut authority = named(&[], "quorate test authority")?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let key = KeyPair::generate()?;
    let ca = authority.self_signed(&key)?.pem();
    let issuer = Issuer::new(authority, key);

    let issue = |mut params: CertificateParams, usages: &[ExtendedKeyUsagePurpose]| {
        params.extended_key_usages = usages.to_vec();
        let key = KeyPair::generate()?;
        Ok::<_, rcgen::Error>((params.signed_by(&key, &issuer)?.pem(), key.serialize_pem()))
    };
    let server = issue(named(hosts, "member")?, &[ServerAuth, ClientAuth])?;
    let client = issue(named(&[], "client")?, &[ClientAuth])?;
    Ok(
        json!({"ca.crt": ca, "tls.crt": server.0, "tls.key": server.1, "client.crt": client.0, "client.key": client.1}),
    )
}
