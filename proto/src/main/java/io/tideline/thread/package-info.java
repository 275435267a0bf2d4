/** Which threads may block. */
@NullMarked
package io.tideline.thread;

import org.jspecify.annotations.NullMarked;
