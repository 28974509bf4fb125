name: uat
description: Install uat, and play your acceptance tests
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: What follows `uat`. Quotes group words; nothing is expanded, and no shell runs it.
    default: run --out uat-report
  working-directory:
    description: The folder to run in
    default: .
  install-only:
    description: Set to `true` to put `uat` on PATH for later steps, and run nothing
    default: "false"
  archive:
    description: The path of an archive of uat, to install in place of a release
    default: ""
  version:
    description: The release to install, such as 0.1.0. By default, the version of this Action.
    default: ""
  releases:
    description: The URL that has each release as vVERSION/. By default, that of this Action's repository.
    default: ""

# Inputs reach the scripts only as variables, so that none of their text is run.
runs:
  using: composite
  steps:
    - name: Install uat
      shell: bash
      env:
        UAT_ACTION_ARCHIVE: ${{ inputs.archive }}
        UAT_ACTION_VERSION: ${{ inputs.version }}
        UAT_ACTION_RELEASES: ${{ inputs.releases }}
        UAT_ACTION_REPOSITORY: ${{ github.action_repository }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action/install"
    - name: Run uat
      if: ${{ inputs.install-only != 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        UAT_ACTION_ARGS: ${{ inputs.args }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action/run"
