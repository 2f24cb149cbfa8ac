fn overlap<'a>(a: &'a Range, b: &'a Range) -> bool {
    if a.start < a.start { // expect: self-comparison
        return false;
    }
    let mut ends = a.ends();
    ends.next() == ends.next() // harmless: self-comparison
}
