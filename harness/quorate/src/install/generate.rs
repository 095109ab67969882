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
    let (ca, key) = authority()?;
    let mut data = issue(hosts, &key)?;
    (data["ca.crt"], data["ca.key"]) = (json!(ca), json!(key));
    Ok(data)
}

fn named(hosts: &[String], name: &str) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}

/// All that an authority is follows from its key, so that a Secret need keep no more to renew its certificates.
fn authority_of(key: &KeyPair) -> Result<CertificateParams, rcgen::Error> {
    let mut params =
        named(&[], &format!("quorate test authority {:.8}", crate::util::digest(key.public_key_raw())))?;
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    Ok(params)
}

/// A fresh authority's certificate and key.
pub fn authority() -> Result<(String, String), rcgen::Error> {
    let key = KeyPair::generate()?;
    Ok((authority_of(&key)?.self_signed(&key)?.pem(), key.serialize_pem()))
}

/// The certificates and keys of the members and the clients, from the authority that has this key.
pub fn issue(hosts: &[String], authority_key: &str) -> Result<Value, rcgen::Error> {
    let key = KeyPair::from_pem(authority_key)?;
    let issuer = Issuer::new(authority_of(&key)?, key);
    let sign = |mut params: CertificateParams, usages: &[ExtendedKeyUsagePurpose]| {
        params.extended_key_usages = usages.to_vec();
        let key = KeyPair::generate()?;
        Ok::<_, rcgen::Error>((params.signed_by(&key, &issuer)?.pem(), key.serialize_pem()))
    };
    let server = sign(named(hosts, "member")?, &[ServerAuth, ClientAuth])?;
    let client = sign(named(&[], "client")?, &[ClientAuth])?;
    Ok(json!({"tls.crt": server.0, "tls.key": server.1, "client.crt": client.0, "client.key": client.1}))
}
