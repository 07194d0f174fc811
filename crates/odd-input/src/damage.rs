//! Small changes to a file.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

const EXTREMES: [u64; 12] =
    [0, 1, 31, 64, 255, 4096, 0xFFFF, 1 << 20, 0x7FFF_FFFF, 0x8000_0000, u32::MAX as u64, u64::MAX];

/// Flips one to three bits.
pub fn flipped_bits(file: &[u8], rng: &mut Pcg64Mcg) -> Vec<u8> {
    let mut file = file.to_vec();
    for _ in 0..rng.random_range(1..=3).min(file.len()) {
        let at = rng.random_range(0..file.len());
        file[at] ^= 1 << rng.random_range(0..8);
    }
    file
}

/// Mostly changes a number, an instruction or a line, and leaves the syntax whole.
pub(crate) fn any(file: &[u8], rng: &mut Pcg64Mcg) -> Vec<u8> {
    let changed = match ir::binary::words(file) {
        _ if rng.random_bool(0.15) => None,
        Ok(words) => module(words, rng).map(|words| ir::binary::bytes(&words)),
        Err(_) => text(file, rng),
    };
    changed.unwrap_or_else(|| flipped_bits(file, rng))
}

fn module(mut words: Vec<u32>, rng: &mut Pcg64Mcg) -> Option<Vec<u32>> {
    let span = |start: usize| start..start + (words[start] >> 16) as usize;
    let spans: Vec<_> = ir::binary::parse(&words).ok()?.1.flatten().map(|raw| span(raw.offset)).collect();
    if rng.random_bool(0.25) {
        return rearranged(&words, &spans, rng);
    }
    let chosen = spans.choose(rng)?.clone();
    let at = rng.random_range(chosen.clone());
    let &[_magic, _version, _generator, bound, ..] = &words[..] else { return None };
    let twins: Vec<_> = spans.iter().filter(|other| words[other.start] == words[chosen.start]).collect();
    words[at] = match rng.random_range(0..6) {
        0..3 if at == chosen.start => words[at] & 0xFFFF_0000 | rng.random_range(0..410),
        0 => *EXTREMES.choose(rng)? as u32,
        1 => rng.random_range(0..=bound),
        2 | 3 => words[at].wrapping_add_signed(rng.random_range(-3..=3)),
        _ => words[twins.choose(rng)?.start + at - chosen.start],
    };
    Some(words)
}

fn text(file: &[u8], rng: &mut Pcg64Mcg) -> Option<Vec<u8>> {
    match rng.random_range(0..8) {
        0 => return rearranged(file, &runs(file, |byte| byte != b'\n'), rng),
        1 => return rearranged(file, &runs(file, |byte| byte.is_ascii_alphanumeric() || b"%,".contains(&byte)), rng),
        _ => {}
    }
    let numbers = runs(file, |byte| byte.is_ascii_digit());
    let value = |span: &Range<usize>| str::from_utf8(&file[span.clone()]).ok()?.parse::<u64>().ok();
    let chosen = numbers.choose(rng)?;
    let number = match rng.random_range(0..3) {
        0 => *EXTREMES.choose(rng)?,
        1 => value(numbers.choose(rng)?)?,
        _ => value(chosen)?.saturating_add_signed(rng.random_range(-3..=3)),
    };
    Some([&file[..chosen.start], number.to_string().as_bytes(), &file[chosen.end..]].concat())
}

/// Deletes one of the parts, or puts a copy of another before it or in its place.
fn rearranged<T: Clone>(whole: &[T], parts: &[Range<usize>], rng: &mut Pcg64Mcg) -> Option<Vec<T>> {
    let (chosen, other) = (parts.choose(rng)?, &whole[parts.choose(rng)?.clone()]);
    let (put, rest) = *[(&[][..], chosen.end), (other, chosen.end), (other, chosen.start)].choose(rng)?;
    Some([&whole[..chosen.start], put, &whole[rest..]].concat())
}

fn runs(file: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in file.split(|&byte| !belongs(byte)) {
        runs.extend((!run.is_empty()).then_some(start..start + run.len()));
        start += run.len() + 1;
    }
    runs
}
