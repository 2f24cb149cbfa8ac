//! Posts a review to a forge or a chat.
