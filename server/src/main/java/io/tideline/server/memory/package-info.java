/** How a broker divides its memory into budgets, and the budget that its listeners share. */
@NullMarked
package io.tideline.server.memory;

import org.jspecify.annotations.NullMarked;
