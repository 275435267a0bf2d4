/** {@code tideline txn}: what an operator needs when {@code read_committed} consumers are held up. */
@NullMarked
package io.tideline.cli.txn;

import org.jspecify.annotations.NullMarked;
