"""One typed, documented function per box. A box's category names its folder."""
