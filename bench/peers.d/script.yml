rules:
  - id: security.sql-injection.script
    message: A value from the request is built into SQL
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sanitizers:
      - pattern: parseInt(...)
      - pattern: Number(...)
      - pattern: path.basename(...)
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: $DB.query($TEXT, ...)
              - pattern: $DB.whereRaw($TEXT, ...)
          - focus-metavariable: $TEXT
  - id: security.shell-injection.script
    message: A value from the request is built into a command
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sanitizers:
      - pattern: parseInt(...)
      - pattern: Number(...)
      - pattern: path.basename(...)
    pattern-sinks:
      - pattern: exec(...)
      - pattern: execSync(...)
  - id: security.code-injection.script
    message: A value from the request is run as code
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sinks:
      - pattern: eval(...)
      - pattern: new Function(...)
  - id: security.html-injection.script
    message: A value from the request is written into HTML
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sanitizers:
      - pattern: parseInt(...)
      - pattern: Number(...)
      - pattern: path.basename(...)
    pattern-sinks:
      - pattern: res.send(...)
  - id: security.path-traversal.script
    message: A value from the request chooses a file path
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sanitizers:
      - pattern: parseInt(...)
      - pattern: Number(...)
      - pattern: path.basename(...)
    pattern-sinks:
      - pattern: fs.readFile(...)
      - pattern: res.sendFile(...)
  - id: security.open-redirect.script
    message: A value from the request chooses where to redirect
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sinks:
      - pattern: res.redirect(...)
  - id: security.request-forgery.script
    message: A value from the request chooses the host that the server calls
    severity: ERROR
    languages: [javascript, typescript]
    mode: taint
    pattern-sources:
      - pattern: req.query
      - pattern: req.params
      - pattern: req.body
    pattern-sinks:
      - patterns:
          - pattern-either:
              - pattern: fetch($URL, ...)
              - pattern: axios.get($URL, ...)
          - focus-metavariable: $URL
  - id: security.tls-unverified.script
    message: Certificate checks are off
    severity: ERROR
    languages: [javascript, typescript]
    pattern: '({..., rejectUnauthorized: false, ...})'
  - id: security.guessable-secret.script
    message: A secret comes from a predictable generator
    severity: ERROR
    languages: [javascript, typescript]
    pattern: token = <... Math.random() ...>
  - id: correctness.self-comparison.script
    message: A value is compared with itself
    severity: WARNING
    languages: [javascript, typescript]
    pattern: $X === $X
  - id: correctness.repeated-operand.script
    message: The same test is on both sides
    severity: WARNING
    languages: [javascript, typescript]
    pattern-either:
      - pattern: $X && $X
      - pattern: $X || $X
  - id: correctness.wrong-comparison.script
    message: Nothing equals NaN
    severity: WARNING
    languages: [javascript, typescript]
    pattern: $X === NaN
  - id: correctness.duplicate-condition.script
    message: An earlier branch always takes this one first
    severity: WARNING
    languages: [javascript, typescript]
    pattern: if ($TEST) { ... } else if ($TEST) { ... }
  - id: correctness.self-assignment.script
    message: A field is assigned to itself
    severity: WARNING
    languages: [javascript, typescript]
    pattern: $X.$FIELD = $X.$FIELD
  - id: correctness.off-by-one.script
    message: A loop reads one past the end
    severity: WARNING
    languages: [javascript, typescript]
    pattern: for (let $I = 0; $I <= $LIST.length; $I++) { ... }
  - id: maintainability.debug-leftover.script
    message: A breakpoint
    severity: WARNING
    languages: [javascript, typescript]
    pattern: debugger;
  - id: testing.focused-test.script
    message: A focus marker turns off the other tests
    severity: WARNING
    languages: [javascript, typescript]
    pattern-either:
      - pattern: it.only(...)
      - pattern: test.only(...)
      - pattern: describe.only(...)
  - id: testing.vacuous-assertion.script
    message: This assertion cannot fail
    severity: WARNING
    languages: [javascript, typescript]
    pattern: expect($X).toBe($X)
