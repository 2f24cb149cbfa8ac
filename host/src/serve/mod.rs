//! Reviews over HTTP, from centrally kept lenses, policy and model keys.
