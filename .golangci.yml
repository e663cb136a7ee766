version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - nolintlint
    - reassign
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Each rule lists the packages of this module that a layer may import.
    # internal/cli wires them all together, so it has no rule.
    depguard:
      rules:
        main:
          list-mode: lax
          files: ["${config-path}/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/internal/cli
            - exec-mcp/ptyio/keeper
          deny: &upward
            - pkg: exec-mcp/
              desc: imports point one way, from main down to ptyio/proctree
        tools:
          list-mode: lax
          files: ["${config-path}/tools/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/notify
            - exec-mcp/internal/node
            - exec-mcp/internal/transport
            - exec-mcp/internal/policy
            - exec-mcp/internal/sandbox
            - exec-mcp/internal/shell
            - exec-mcp/ptyio$
            - exec-mcp/sessions
            - exec-mcp/internal/output
            - exec-mcp/internal/term
          deny: *upward
        above-sessions:
          list-mode: lax
          files: ["${config-path}/notify/*.go", "${config-path}/internal/node/*.go", "${config-path}/internal/control/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/sessions
            - exec-mcp/ptyio$
            - exec-mcp/internal/output
            - exec-mcp/internal/transport
          deny: *upward
        shell:
          list-mode: lax
          files: ["${config-path}/internal/shell/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/internal/sandbox
            - exec-mcp/ptyio$
          deny: *upward
        sessions:
          list-mode: lax
          files: ["${config-path}/sessions/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/ptyio$
            - exec-mcp/internal/output
            - exec-mcp/internal/term
            - exec-mcp/internal/cmdname
          deny: *upward
        ptyio:
          list-mode: lax
          files: ["${config-path}/ptyio/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/ptyio/keeper
            - exec-mcp/ptyio/proctree
          deny: *upward
        keeper:
          list-mode: lax
          files: ["${config-path}/ptyio/keeper/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
            - exec-mcp/ptyio/proctree
          deny: *upward
        parts:
          list-mode: lax
          files: ["${config-path}/ptyio/proctree/*.go", "${config-path}/internal/cmdname/*.go", "${config-path}/internal/dist/*.go", "${config-path}/internal/install/*.go", "${config-path}/internal/output/*.go", "${config-path}/internal/policy/*.go", "${config-path}/internal/sandbox/*.go", "${config-path}/internal/term/*.go", "${config-path}/internal/transport/*.go", "!$test"]
          allow:
            - exec-mcp/config
            - exec-mcp/internal/secret
          deny: *upward
        leaves:
          list-mode: lax
          files: ["${config-path}/config/*.go", "${config-path}/internal/secret/*.go", "!$test"]
          deny: *upward
        protocol:
          list-mode: lax
          files:
            - $all
            - "!${config-path}/tools/**"
            - "!${config-path}/notify/**"
            - "!${config-path}/internal/transport/**"
            - "!${config-path}/internal/node/**"
            - "!${config-path}/internal/cli/**"
            - "!${config-path}/e2e/**"
          deny:
            - pkg: github.com/mark3labs/mcp-go
              desc: only the protocol layer knows MCP
  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `.*\.Close` is not checked'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
