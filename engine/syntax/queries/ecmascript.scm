; What JavaScript and TypeScript share. Of several patterns that match one name, the first wins.

(class_declaration name: (_) @name body: (_) @body) @class
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(class name: (_) @name body: (_) @body) @class
(export_statement value: (class !name body: (_) @body) @class)

((call_expression
  function: [(identifier) @name (member_expression object: (identifier) @name)
             (call_expression function: (member_expression object: (identifier) @name))]
  arguments: (arguments . [(string) (template_string) (identifier) (member_expression)] @title
                        [(arrow_function body: (_) @body) (function_expression body: (_) @body)])) @test
 (#any-of? @name "describe" "it" "test" "context" "suite" "specify" "bench"))
((call_expression
  function: (member_expression property: (_) @name)
  arguments: (arguments . (string) @title
                        [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @handler .))
 (#any-of? @name "get" "post" "put" "patch" "delete" "head" "options" "all")
 (#match? @title "^.[/*]"))

; A function that is written inside a wrapper goes by its variable's name.
((variable_declarator name: (identifier) @name
   value: (call_expression function: [(identifier) @_f (member_expression property: (_) @_f)]
                           arguments: (arguments . [(arrow_function body: (_) @body) (function_expression body: (_) @body)]))) @function
 (#any-of? @_f "memo" "forwardRef" "observer" "useCallback" "debounce" "throttle" "memoize" "once" "cache"))
((export_statement
   value: (call_expression function: [(identifier) @_f (member_expression property: (_) @_f)]
                           arguments: (arguments . [(arrow_function body: (_) @body) (function_expression name: (_)? @name body: (_) @body)])) @function)
 (#any-of? @_f "memo" "forwardRef" "observer"))

(return_statement (function_expression name: (_)) @return)
(return_statement (function_expression name: (_) @name body: (_) @body) @function)
(return_statement (function_expression name: (_) @value) @cast)

(import_statement (import_clause (identifier) @as @default) source: (_) @module) @import
(import_statement (import_clause (namespace_import (identifier) @as)) source: (_) @module) @import
(import_statement (import_clause (named_imports (import_specifier name: _ @name alias: _? @as)))
                  source: (_) @module) @import
(import_statement . source: (_) @module) @import
(export_statement (export_clause (export_specifier name: _ @name alias: _? @as)) source: (_) @module) @export
(export_statement (export_clause (export_specifier name: _ @name alias: _? @as)) !source) @export
(export_statement (namespace_export (_) @as) source: (_) @module) @export
(export_statement "*" @all source: (_) @module) @export
(export_statement value: [(identifier) (call_expression) (new_expression) (member_expression)] @value) @export
(export_statement declaration: (_ (variable_declarator name: (object_pattern [(shorthand_property_identifier_pattern) @name
                                                                              (pair_pattern value: (identifier) @name)])))) @export
(export_statement declaration: (_ "," . (variable_declarator name: (identifier) @name))) @export
(export_statement value: (object (shorthand_property_identifier) @name)) @export

((call_expression function: [(identifier) (import)] @_f arguments: (arguments (string) @module)) @cast
 (#any-of? @_f "require" "import"))
((assignment_expression left: (member_expression) @_l right: (object (shorthand_property_identifier) @name)) @export
 (#eq? @_l "module.exports"))
((assignment_expression left: (member_expression) @_l
                        right: (object (pair key: (_) @as value: [(identifier) (member_expression) (call_expression)] @value))) @export
 (#eq? @_l "module.exports"))
((assignment_expression left: (member_expression) @_l
                        right: [(identifier) @value (call_expression) @value (new_expression) @value
                                (member_expression) @value (class name: (_) @value)
                                (function_expression name: (_) @value)]) @export
 (#eq? @_l "module.exports"))
((variable_declarator name: (identifier) @value
                      value: [(assignment_expression left: (_) @_l)
                              (assignment_expression right: (assignment_expression left: (_) @_l))]) @export
 (#eq? @_l "module.exports"))
((assignment_expression left: (member_expression object: (_) @_o property: (_) @as)
                        right: [(identifier) (member_expression) (call_expression) (new_expression)] @value) @export
 (#any-of? @_o "exports" "module.exports"))

(variable_declarator name: (object_pattern (shorthand_property_identifier_pattern) @name @key @variable) value: (_) @value)
(variable_declarator name: (object_pattern (object_assignment_pattern left: (_) @name @key @variable)) value: (_) @value)
(variable_declarator name: (object_pattern (pair_pattern key: (_) @key value: (identifier) @name @variable)) value: (_) @value)
(variable_declarator value: (object (shorthand_property_identifier) @value @field @hidden))
(variable_declarator value: (object (pair key: (property_identifier) @name value: (_) @value) @entry))
(for_in_statement left: (identifier) @name @local "of" right: (_) @iterable)
(for_in_statement left: (identifier) @local)
(for_in_statement left: (object_pattern (shorthand_property_identifier_pattern) @name @key @local) "of" right: (_) @iterable)
(for_in_statement left: (array_pattern (identifier) @name @item @local) "of" right: (_) @iterable)
(variable_declarator name: (array_pattern (identifier) @name @item @local) value: (_) @value)
(array_pattern [(identifier) @local (assignment_pattern left: (identifier) @local) (rest_pattern (identifier) @local)])
(pair_pattern value: [(identifier) @local (assignment_pattern left: (identifier) @local)])
(object_assignment_pattern left: (shorthand_property_identifier_pattern) @local)
(object_pattern (shorthand_property_identifier_pattern) @local)
(object_pattern (rest_pattern (identifier) @local))
(catch_clause parameter: (identifier) @local)
(arrow_function parameter: (identifier) @parameter)
(assignment_expression left: (member_expression object: (this) @object property: (_) @name) right: (_) @value) @attribute
(assignment_expression left: (identifier) @name right: (_) @value) @reassignment

[(arrow_function) (function_expression) (generator_function)] @closure @distinct
(arguments [(arrow_function body: (_) @body) (function_expression body: (_) @body)] @expected) @arguments
[(statement_block) (for_in_statement) (for_statement) (catch_clause)] @scope

(call_expression function: (_) @callee arguments: (_) @arguments) @call
(new_expression constructor: (_) @callee arguments: (_)? @arguments) @new
(binary_expression left: (_) @value operator: ["||" "??"] right: (_) @otherwise) @cast
(ternary_expression consequence: (_) @value alternative: (_) @otherwise) @cast
(binary_expression operator: ["||" "??"] right: (new_expression) @value) @cast
(parenthesized_expression (assignment_expression right: (_) @value)) @cast
(binary_expression left: (identifier) @name operator: "instanceof" right: [(identifier) (member_expression)] @type) @narrowing
(object . (_)) @cast @literal
(object (spread_element (_) @value) .) @cast
((call_expression function: (_) @_f arguments: (arguments . (arrow_function
   body: [(call_expression function: (import)) @value (statement_block . (return_statement (call_expression function: (import)) @value))]))) @cast
 (#match? @_f "(?i)lazy|dynamic|async|loadable"))
((call_expression function: (_) @_f arguments: (arguments . (arrow_function
   body: (call_expression function: (member_expression object: (call_expression function: (import))) arguments: (arguments . (arrow_function
     body: [(member_expression) @value (parenthesized_expression (object . (pair value: (member_expression) @value) .))] @inner)))))) @cast
 (#match? @_f "(?i)lazy|dynamic|async|loadable"))
(return_statement (_) @return)
(arrow_function body: [(parenthesized_expression) (call_expression) (new_expression) (member_expression)] @return)

(comment) @comment
(decorator) @decorator

[(if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_case) (catch_clause)
 (ternary_expression)] @branch
(binary_expression operator: ["&&" "||" "??"] @branch)

[(identifier) (shorthand_property_identifier) (this) (super)] @reference
(member_expression property: (_) @reference)
(object [(pair key: (property_identifier) @initialised @key) (shorthand_property_identifier) @initialised @key @shared]) @within
(function_expression name: (_) @label)
[(assignment_expression left: (member_expression) @written) (augmented_assignment_expression left: (_) @written)
 (update_expression argument: (_) @written)]
(assignment_expression left: [(member_expression) (subscript_expression)] @store
                       right: [(identifier) (member_expression) (array) (object)] @stored)
(throw_statement [(new_expression constructor: (_) @raised) (call_expression function: (_) @raised)])
