/**
 * The names and the failure type that clients and brokers both speak in. Depends only on the generated messages.
 */
@NullMarked
package io.tideline.model;

import org.jspecify.annotations.NullMarked;
