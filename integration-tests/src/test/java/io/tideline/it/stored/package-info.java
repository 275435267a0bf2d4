/** Opens what each release stored. Start at {@code StoredClusterTest}; {@code SampleWriter} says what that is. */
package io.tideline.it.stored;
