// Command exec-mcp is an MCP server that gives an AI agent a shell it can trust.
package main

import (
	"os"

	"exec-mcp/internal/cli"
)

// version is set by the release build.
var version string

func main() { os.Exit(cli.Main(version, os.Args[1:])) }
