"""From a picture to one vector for each of its segments, and the cache that keeps them."""
