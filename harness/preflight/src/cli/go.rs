//! Flag values as Go spells them.

use std::time::Duration;

/// Go's `strconv.ParseBool`.
pub(super) fn boolean(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("expected true or false"),
    }
}

/// Go's `time.ParseDuration`, but for negative durations.
pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    const INVALID: &str = "expected a duration such as 90s, 5m or 1h30m";
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut seconds = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c)).ok_or(INVALID)?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return Err(INVALID),
        };
        seconds += scale * number.parse::<f64>().map_err(|_| INVALID)?;
        rest = tail;
        if rest.is_empty() {
            return Duration::try_from_secs_f64(seconds).map_err(|_| INVALID);
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("0", 0)]
    #[case("8s", 8_000)]
    #[case("1h30m", 5_400_000)]
    #[case("1.5m", 90_000)]
    #[case(".5s250ms", 750)]
    fn durations_parse(#[case] text: &str, #[case] millis: u128) {
        assert_eq!(duration(text).unwrap().as_millis(), millis);
    }

    #[rstest]
    fn other_spellings_do_not(
        #[values("", "8", "s", "1d", "5m3", "1.2.3s", "-1s", "99999999999999999999h")] text: &str,
    ) {
        assert!(duration(text).is_err());
    }
}
