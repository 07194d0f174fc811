//! Where in a translator's text a checker has found fault.

/// The first line of the file that an error names, as `FILE:LINE` or `FILE(LINE)`. A warning may come before it.
pub(crate) fn line_at_fault(printed: &str, file: &str) -> Option<usize> {
    let is_error = |line: &&str| line.to_lowercase().contains("error");
    let number = |line: &str| {
        let rest = line.split_once(file)?.1.strip_prefix([':', '('])?;
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok().filter(|&number| number > 0)
    };
    printed.lines().skip_while(|line| !is_error(line)).find_map(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_checkers_way_to_name_a_line_is_read() {
        let cases = [
            ("./out.x\nWARNING: ./out.x:3: odd\nERROR: ./out.x:12: 'f' : no such function", Some(12)),
            ("./out.x(7): error 30015: undefined identifier", Some(7)),
            ("error[E30015]: undefined identifier\n --> ./out.x:9:5", Some(9)),
            ("error: ./out.x: it is wrong", None),
        ];
        cases.iter().for_each(|(printed, line)| assert_eq!(line_at_fault(printed, "out.x"), *line, "{printed}"));
    }
}
