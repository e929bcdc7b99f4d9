//! Changes a text by tokens and by lines. It knows no grammar, only what a value's name looks like.

use std::sync::LazyLock;

use fastrand::Rng;

use super::{edge_number, pick, place};

/// The reader's own words, one on each line of the campaign's file `words`.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let file = std::env::var_os("WAVESMITH_FUZZ_FOLDER").map(|folder| std::path::Path::new(&folder).join("words"));
    let text = file.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
});

pub fn mutant(input: &str, donor: &str, random: &mut Rng) -> Option<String> {
    if random.u8(..3) == 0 { change_line(input, donor, random) } else { change_token(input, donor, random) }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'%' | b'@' | b'!' | b'#' | b'^' | 0x80..)
}

/// Words, and the runs between them. In a shape such as `2x3xf32`, each `x` is such a run.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::with_capacity(text.len() / 2), text);
    for run in text.as_bytes().chunk_by(|&one, &next| is_word(one) == is_word(next)) {
        let token;
        (token, rest) = rest.split_at(run.len());
        match run {
            [b'1'..=b'9', ..] => tokens.extend(token.split('x').flat_map(|part| ["x", part]).skip(1)),
            _ => tokens.push(token),
        }
    }
    tokens
}

/// Tokens of one class may stand for each other: numbers, values, plain words, or those with the same first mark.
fn class(token: &str) -> u8 {
    match token.bytes().next().unwrap_or(b' ') {
        b'0'..=b'9' => b'0',
        // HLO names its values as in `add.3`.
        b'A'..=b'Z' | b'a'..=b'z' if stem(token).ends_with('.') => b'%',
        b'A'..=b'Z' | b'a'..=b'z' if token != "x" => b'a',
        first => first,
    }
}

fn stem(name: &str) -> &str {
    name.trim_end_matches(|last: char| last.is_ascii_digit())
}

fn change_token(input: &str, donor: &str, random: &mut Rng) -> Option<String> {
    let mut own = tokens(input);
    let choice = random.u8(..10);
    let fits = |token: &str| match choice {
        0..3 => token.contains(|c: char| c.is_ascii_digit()) && class(token) != b'%',
        3..5 => token.bytes().next().is_some_and(is_word),
        5..9 => matches!(class(token), b'a' | b'.' | b'@' | b'#'),
        _ => true,
    };
    let at = pick((2..own.len()).filter(|&at| fits(own[at])), random)?;
    let old = own[at];
    let new = match choice {
        0..3 => with_other_number(old, random)?,
        3..5 => pick(own[..at].iter().filter(|it| class(it) == class(old)), random)?.to_string(),
        5..7 => in_same_place(&own[at - 2..], &tokens(donor), random)?.to_owned(),
        7..9 => with_other_word(old, random)?,
        _ => old.repeat(random.choice([0, 2, 3, 100])?),
    };
    // A type or a size often has to change everywhere.
    match random.u8(..3) {
        0 => own.iter_mut().filter(|token| **token == old).for_each(|token| *token = &new),
        _ => own[at] = &new,
    }
    Some(own.concat())
}

fn with_other_number(token: &str, random: &mut Rng) -> Option<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (before, after) = token.split_at(pick(token.match_indices(is_digit), random)?.0);
    let number = match random.u8(..12) {
        0 => random.choice(["0.0", "-0.0", "1e39", "1e-45", "1e999", "0x7FF8000000000000", "nan", "inf"])?.to_owned(),
        1 => edge_number(random).to_string(),
        2..5 => random.choice(["1", "8", "16", "32", "64"])?.to_owned(),
        _ => edge_number(random).cast_signed().to_string(),
    };
    Some([stem(before), &number, after.trim_start_matches(is_digit)].concat())
}

/// A token of the donor with the same word before it as the third of `around`, or the same word after it.
fn in_same_place<'a>(around: &[&str], donor: &[&'a str], random: &mut Rng) -> Option<&'a str> {
    let side = random.choice([0, 4])?;
    let is_alike = |window: &&[&str]| {
        let is_same_word = |word: &&str| *word == window[side] || (class(word) == b'%' && class(window[side]) == b'%');
        around.get(side).is_some_and(is_same_word) && window[1] == around[1] && class(window[2]) == class(around[2])
    };
    pick(donor.windows(5).filter(is_alike), random).map(|window| window[2])
}

/// Replaces or adds a part between dots, or adds a word before the token.
fn with_other_word(token: &str, random: &mut Rng) -> Option<String> {
    let name = token.trim_start_matches(|first: char| !first.is_alphanumeric());
    let mut parts: Vec<_> = name.split('.').collect();
    let at = place(parts.len(), random)?;
    // Words that a reader lists together often fit the same place.
    let known = pick((0..WORDS.len()).filter(|&index| WORDS[index] == parts[at]), random).filter(|_| random.bool());
    let word = match known {
        Some(index) => WORDS.get(index.saturating_add_signed(random.isize(-12..=12)))?,
        None => random.choice(&*WORDS)?,
    };
    match random.u8(..8) {
        0 => return Some(format!("{word} {token}")),
        1 => parts.insert(at + 1, word),
        2 => parts = [&parts[..at], &[word]].concat(),
        _ => parts[at] = word,
    }
    Some(token[..token.len() - name.len()].to_owned() + &parts.join("."))
}

fn change_line(input: &str, donor: &str, random: &mut Rng) -> Option<String> {
    let mut lines: Vec<_> = input.split_inclusive('\n').collect();
    let (at, other) = (place(lines.len(), random)?, place(lines.len(), random)?);
    let graft;
    match random.u8(..6) {
        0 => drop(lines.remove(at)),
        1 => drop(lines.drain(at..lines.len().min(at + random.usize(2..16)))),
        2 => lines.swap(at, other),
        choice => {
            let is_replaced = choice == 3;
            let result = lines[at].split_once(" = ").filter(|_| is_replaced).map(|(name, _)| name.to_owned());
            let result = result.unwrap_or_else(|| format!("%v{}", random.u16(..)));
            let line = pick(donor.split_inclusive('\n'), random)?;
            graft = with_own_values(line, &result, &lines[at.saturating_sub(12)..at].concat(), random);
            lines.splice(at..at + usize::from(is_replaced), [graft.as_str()]);
        }
    }
    Some(lines.concat())
}

/// Has a line define `result`, and use values that stand in `above`.
fn with_own_values(line: &str, result: &str, above: &str, random: &mut Rng) -> String {
    let values: Vec<_> = tokens(above).into_iter().filter(|token| class(token) == b'%').collect();
    let (start, rest) =
        line.split_once(" = ").map_or((String::new(), line), |(_, rest)| (format!("{result} = "), rest));
    let mut rest = tokens(rest);
    for token in rest.iter_mut().filter(|token| class(token) == b'%' && !values.contains(token)) {
        // In PTX, a register's stem tells its size.
        let alike = pick(values.iter().filter(|value| stem(value) == stem(token)), random);
        *token = alike.or_else(|| random.choice(&values)).unwrap_or(token);
    }
    start + &rest.concat()
}
