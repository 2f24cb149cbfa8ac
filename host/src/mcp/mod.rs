//! prism as a Model Context Protocol server.
