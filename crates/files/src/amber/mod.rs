//! AmberScript and VkScript.
