use crate::slides::pptx;
use crate::word::docx;
use crate::{assert_reads, read};

/// Markup in which `{x}` is a run, `name(` opens an element, and `)` closes it.
fn markup(short: &str) -> String {
    let (mut xml, mut open) = (String::new(), Vec::new());
    for piece in short.split_inclusive(['(', ')', '}', '>']) {
        let piece = piece.trim();
        if let Some(name) = piece.strip_suffix('(') {
            xml += &format!("<m:{name}>");
            open.push(name);
        } else if let Some(text) = piece.strip_prefix('{') {
            xml += &format!("<m:r><m:t>{}</m:t></m:r>", text.trim_end_matches('}'));
        } else if piece == ")" {
            xml += &format!("</m:{}>", open.pop().unwrap());
        } else {
            xml += piece;
        }
    }
    xml
}

/// A document and a presentation with this equation.
fn files(equation: &str) -> [Vec<u8>; 2] {
    let equation = markup(&format!("oMathPara(oMath({equation}))"));
    let shape = format!("<sp><txBody><p><a14:m>{equation}</a14:m></p></txBody></sp>");
    let slide = format!("<sld><cSld><spTree>{shape}</spTree></cSld></sld>");
    [
        docx(&format!("<p>{equation}</p>"), &[]),
        pptx(&slide, "<sld show='0'/>", &[]),
    ]
}

#[test]
fn an_equation_keeps_its_signs() {
    for (equation, shown) in [
        ("{P=2} d(e({1+r})) {+} rad(deg() e({9}))", "P=2(1+r)+√(9)"),
        ("{2} rad(deg({3}) e(d(e({a+b}))))", "2√[3](a+b)"),
        (
            "d(dPr(<begChr val='['/><sepChr val=';'/>) e({0}) e({1}))",
            "[0;1)",
        ),
        (
            "d(dPr(<begChr val='{{{'/><endChr val=''/>) e(eqArr(e({a=1}) e({b=2}))))",
            "{a=1; b=2",
        ),
        ("{a÷} f(num({1}) den({2.5})) {x}", "a÷(1/2.5)x"),
        ("f(num({a+b}) den({2c}))", "((a+b)/(2c))"),
        (
            "f(num(f(num({1}) den({2}))) den(d(e({a})) d(e({b}))))",
            "((1/2)/((a)(b)))",
        ),
        ("f(fPr(<type val='noBar'/>) num({n}) den({k}))", "(n¦k)"),
        ("sSup(e(d(e({1+r}))) sup({n} {-1})) {+1}", "(1+r)^n-1^+1"),
        (
            "sSub(e({x}) sub({i+1})) {=} sSubSup(e({x}) sub({i}) sup({2}))",
            "x_i+1_=x_i_^2^",
        ),
        (
            "sSup(e({e}) sup(sSup(e({x}) sup({2})) {+1}))",
            "e^(x^2^+1)^",
        ),
        ("sSup(e(sSup(e({x}) sup({2}))) sup({3}))", "(x^2^)^3^"),
        ("sSup(e({8}) sup(f(num({1}) den({3}))))", "8^(1/3)^"),
        ("sPre(sub({6}) sup({14}) e({C}))", "_6_^14^C"),
        (
            "nary(naryPr(<chr val='∑'/>) sub({i=1}) sup({n}) e({i+1})) {+2}",
            "∑_i=1_^n^(i+1)+2",
        ),
        ("nary(sub() sup() e({x})) {dx}", "∫(x)dx"),
        ("func(fName(sSub(e({log}) sub({2}))) e({8}))", "log_2_(8)"),
        (
            "func(fName(limLow(e({lim}) lim({n→∞}))) e({a}))",
            "lim_n→∞_(a)",
        ),
        (
            "acc(e({y})) bar(barPr(<pos val='top'/>) e({A∪B}))",
            "y\u{302}(A∪B)\u{305}",
        ),
        ("m(mr(e({1}) e({2})) mr(e({3}) e({4})))", "[1, 2; 3, 4]"),
        ("{a=1}) oMath({2=b}", "a=1\n2=b"),
        (
            "sSup(e({2}) sup(r(<rPr baseline='0'><vertAlign val='baseline'/></rPr> <t>3</t>)))",
            "2^3^",
        ),
    ] {
        let [document, slides] = files(equation).map(|file| read(&file).unwrap().shown);
        assert_eq!(document, shown);
        assert_eq!(slides, format!("[Slide 1]\n{shown}"));
    }
}

#[test]
fn what_an_equation_does_not_show_is_hidden() {
    let unseen = "<rPr sz='100'><vanish/></rPr>";
    let equation = format!(
        "rad(radPr(<degHide val='1'/>) deg({{secret}}) e({{9}})) \
         phant(phantPr(<show val='0'/>) e({{secret}})) \
         d(dPr(ctrlPr({unseen})) e(r(rPr(<sty val='p'/>) {unseen}<t>secret</t>)))"
    );
    let [document, slides] = files(&equation);
    assert_reads(&document, &["√(9)"], 3);
    assert_reads(&slides, &["[Slide 1]", "√(9)"], 3);
    let [deleted, _] = files("{1} d(dPr(ctrlPr(<del/>)) e(del({secret})))");
    assert_reads(&deleted, &["1"], 1);
}
