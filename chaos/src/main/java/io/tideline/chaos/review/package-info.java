/**
 * What the user's clients did, and did badly, as the brokers' files show it after a run. Start at {@code ClientReview}.
 *
 * <p>Nothing here fails a run, because only the program knows what it meant to do. Where the files cannot tell a mistake
 * from an intention, the review says so and warns of nothing.
 */
@NullMarked
package io.tideline.chaos.review;

import org.jspecify.annotations.NullMarked;
