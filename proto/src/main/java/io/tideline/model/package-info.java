/** The identifiers and the error type that clients and brokers share. They depend only on the generated messages. */
@NullMarked
package io.tideline.model;

import org.jspecify.annotations.NullMarked;
