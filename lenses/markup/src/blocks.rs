//! The loops, conditions and translated blocks around the cursor.

use crate::Repeat;
use crate::scanner::Scanner;

#[derive(Clone, Copy)]
pub(crate) enum Block {
    Loop,
    Condition,
    Translated,
    Plain,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    pub repeat: Repeat,
    pub translated: bool,
}

enum Step {
    Enter(Block),
    Otherwise,
    Leave,
    Output,
}

impl Scanner<'_> {
    pub fn context(&self) -> Context {
        self.blocks.last().copied().unwrap_or_default()
    }

    pub fn enter(&mut self, block: Block) {
        let mut context = self.context();
        match block {
            Block::Loop => context.repeat = Repeat::Always,
            Block::Condition => context.repeat = context.repeat.min(Repeat::Maybe),
            Block::Translated => context.translated = true,
            Block::Plain => {}
        }
        self.blocks.push(context);
    }

    /// The `else` of a loop runs once, when there is nothing to repeat.
    pub fn otherwise(&mut self) {
        if self.blocks.pop().is_some() {
            self.enter(Block::Condition);
        }
    }

    /// Follows one piece of template code, given with its delimiters.
    pub fn follow(&mut self, code: &str) {
        match step(code) {
            Step::Enter(block) => {
                // A helper that takes a block can print text of its own.
                if matches!(block, Block::Plain) {
                    self.fill();
                }
                self.enter(block);
            }
            Step::Otherwise => self.otherwise(),
            Step::Leave => drop(self.blocks.pop()),
            Step::Output => self.fill(),
        }
    }
}

/// Whether the code only steers, and prints nothing.
pub(crate) fn is_control(code: &str) -> bool {
    !matches!(step(code), Step::Output)
}

fn step(code: &str) -> Step {
    if let Some(script) = code.strip_prefix("<%").or_else(|| code.strip_prefix("<?")) {
        return script_step(
            script.trim_start_matches("php").trim_end_matches(['%', '?', '>', '-']),
        );
    }
    let inside = code.trim_matches(|c: char| "{}%-~".contains(c) || c.is_whitespace());
    let word = inside.split([' ', '\n', '(']).next().unwrap_or_default();
    match word {
        "for" | "range" | "#each" => Step::Enter(Block::Loop),
        "if" | "unless" | "ifchanged" | "#if" | "#unless" | "#await" => {
            Step::Enter(Block::Condition)
        }
        "blocktrans" | "blocktranslate" => Step::Enter(Block::Translated),
        // Django's `trans` takes its text as an argument; Jinja's and Twig's enclose it.
        "trans" if inside == word || inside.contains('=') => Step::Enter(Block::Translated),
        "with" | "define" | "block" if code.starts_with("{{") => Step::Enter(Block::Condition),
        "else" | "empty" | "elif" | "elsif" | "elseif" | ":else" => Step::Otherwise,
        "end" | "endfor" | "endif" | "endunless" | "endifchanged" | "/each" | "/if" | "/unless"
        | "/await" | "endblocktrans" | "endblocktranslate" | "endtrans" => Step::Leave,
        _ => Step::Output,
    }
}

/// Ruby, JavaScript or PHP between `<% %>` or `<? ?>`.
fn script_step(script: &str) -> Step {
    let script = script.trim_start_matches(['=', '-', '_']).trim();
    let word = script.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let ruby_block = script.ends_with(" do") || (script.ends_with('|') && script.contains(" do"));
    let opens = ruby_block || script.ends_with(['{', ':']);
    let iterates = [".each", ".forEach", ".times", ".map"].iter().any(|call| script.contains(call));
    match word {
        "else" | "elsif" | "elseif" => Step::Otherwise,
        "end" | "endif" | "endfor" | "endforeach" | "endwhile" => Step::Leave,
        "" if script.starts_with('}') && opens => Step::Otherwise,
        "" if script.starts_with('}') => Step::Leave,
        _ if script.ends_with(" end") || script.ends_with([';', '}']) => Step::Output,
        "if" | "unless" | "case" => Step::Enter(Block::Condition),
        "for" | "foreach" | "while" => Step::Enter(Block::Loop),
        _ if opens && iterates => Step::Enter(Block::Loop),
        _ if opens => Step::Enter(Block::Plain),
        _ => Step::Output,
    }
}
