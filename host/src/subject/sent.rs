//! A subject as it travels to a server, and what the server makes of it. It has no repository
//! there, so nothing but the request itself can be read.
