//! The forms in which the ways of signing in send a password.

use std::io;

use num_bigint::BigUint;
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256, digest};
use ring::rand::{SecureRandom, SystemRandom};
use rustls::pki_types::SubjectPublicKeyInfoDer;
use rustls::pki_types::pem::PemObject;
use x509_cert::der::Decode;
use x509_cert::der::asn1::UintRef;
use x509_cert::spki::SubjectPublicKeyInfoRef;

const SHA1_SIZE: usize = 20;
/// A larger key would only be a way to keep us busy.
const LARGEST_KEY: usize = 1024;

/// The proof for `mysql_native_password`.
pub fn native(password: &[u8], nonce: &[u8]) -> Vec<u8> {
    let once = hash(&SHA1, &[password]);
    xor(&once, &hash(&SHA1, &[nonce, &hash(&SHA1, &[&once])]))
}

/// The proof for `caching_sha2_password`.
pub fn sha2(password: &[u8], nonce: &[u8]) -> Vec<u8> {
    let once = hash(&SHA256, &[password]);
    xor(&once, &hash(&SHA256, &[&hash(&SHA256, &[&once]), nonce]))
}

/// The password itself, for a connection that others cannot read.
pub fn plain(password: &[u8]) -> Vec<u8> {
    [password, &[0]].concat()
}

/// The password under the server's public key, by RSAES-OAEP with SHA-1 (RFC 8017).
pub fn encrypted(password: &[u8], nonce: &[u8], pem: &[u8]) -> io::Result<Vec<u8>> {
    let (modulus, exponent) =
        public_key(pem).ok_or_else(|| io::Error::other("the server's RSA key cannot be read"))?;
    let size = modulus.to_bytes_be().len();
    let message = xor(&plain(password), nonce);
    let padding = size.checked_sub(message.len() + 2 * SHA1_SIZE + 2).ok_or_else(|| {
        io::Error::other("the password is too long for the server's RSA key: use TLS")
    })?;
    let mut seed = [0; SHA1_SIZE];
    SystemRandom::new().fill(&mut seed).map_err(|_| io::Error::other("no random bytes"))?;

    let block = [hash(&SHA1, &[]), vec![0; padding], vec![1], message].concat();
    let block = xor(&block, &mask(&seed, block.len()));
    let padded = [xor(&seed, &mask(&block, SHA1_SIZE)), block].concat();
    let cipher = BigUint::from_bytes_be(&padded).modpow(&exponent, &modulus).to_bytes_be();
    Ok([vec![0; size - cipher.len()], cipher].concat())
}

fn public_key(pem: &[u8]) -> Option<(BigUint, BigUint)> {
    let der = SubjectPublicKeyInfoDer::from_pem_slice(pem).ok()?;
    let key = SubjectPublicKeyInfoRef::from_der(&der).ok()?.subject_public_key;
    let numbers = Vec::<UintRef>::from_der(key.as_bytes()?).ok()?;
    let [modulus, exponent] = <[UintRef; 2]>::try_from(numbers).ok()?.map(|it| it.as_bytes());
    (modulus.len() <= LARGEST_KEY && exponent.len() <= 8)
        .then(|| (BigUint::from_bytes_be(modulus), BigUint::from_bytes_be(exponent)))
}

/// MGF1.
fn mask(seed: &[u8], length: usize) -> Vec<u8> {
    (0..u32::MAX)
        .flat_map(|count| hash(&SHA1, &[seed, &count.to_be_bytes()]))
        .take(length)
        .collect()
}

fn hash(algorithm: &'static Algorithm, pieces: &[&[u8]]) -> Vec<u8> {
    digest(algorithm, &pieces.concat()).as_ref().to_vec()
}

fn xor(bytes: &[u8], key: &[u8]) -> Vec<u8> {
    bytes.iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key).collect()
}
