name: imgprep
description: Put imgprep on PATH, and run it, to keep a lock or a cluster ready for an air gap

inputs:
  args:
    description: >-
      The command to run, such as `lock --check`. It is split at spaces, and patterns of files are expanded.
      Without it, imgprep is only installed.
    required: false
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build imgprep
      shell: bash
      run: |
        CGO_ENABLED=0 go -C "$GITHUB_ACTION_PATH" build -trimpath -o "$RUNNER_TEMP/imgprep-bin/imgprep" ./cmd/imgprep
        echo "$RUNNER_TEMP/imgprep-bin" >>"$GITHUB_PATH"

    - name: Run imgprep
      if: inputs.args != ''
      shell: bash
      env:
        ARGS: ${{ inputs.args }} # In a variable, its text is never run as a script.
      run: |
        # shellcheck disable=SC2086
        "$RUNNER_TEMP/imgprep-bin/imgprep" $ARGS
