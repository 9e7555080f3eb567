- id: tracefit-check
  name: tracefit check
  description: Stop a commit that leaves a gap, a suspect link or another finding in the trace matrix.
  entry: tracefit check
  # The tracefit on your PATH. An environment of the hook's own would install the training libraries too.
  language: system
  pass_filenames: false
  always_run: true
