; include ruby

(program (identifier) @call)
((call !receiver method: (identifier) @relative
   arguments: (argument_list . (string . (string_content) @module .) @cast))
 (#eq? @relative "render"))
((pair key: (hash_key_symbol) @relative value: (string . (string_content) @module .) @cast)
 (#eq? @relative "partial"))
