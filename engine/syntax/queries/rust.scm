(use_declaration argument: (_) @use)
(mod_item name: (_) @module @as @child !body) @import
(mod_item name: (_) @name body: (_) @body) @namespace

(function_item name: (_) @name return_type: (_)? @type body: (_) @body) @function
(function_signature_item name: (_) @name return_type: (_)? @type) @function
((call_expression
  function: (field_expression field: (_) @_route)
  arguments: (arguments . (string_literal) @title
                        (call_expression function: [(identifier) @name (scoped_identifier name: (_) @name)]
                                         arguments: (arguments . (closure_expression body: (_) @body) @handler .))))
 (#eq? @_route "route")
 (#any-of? @name "get" "post" "put" "patch" "delete" "head" "options" "any"))
((call_expression
  function: [(identifier) @name (scoped_identifier name: (_) @name) (field_expression field: (_) @name)]
  arguments: (arguments . (closure_expression body: (_) @body) @handler .))
 (#any-of? @name "get" "post" "put" "patch" "delete" "head" "options"))
(macro_definition name: (_) @name ["{" "("] @body) @macro
(struct_item name: (_) @name body: (field_declaration_list)? @body) @class
(union_item name: (_) @name body: (_) @body) @class
(enum_item name: (_) @name body: (_) @body) @enum
(enum_variant name: (_) @name) @field
(trait_item name: (_) @name body: (_) @body) @interface
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @base))
(impl_item type: (_) @name body: (_) @body) @extension
(impl_item trait: (_) @base)
(type_item name: (_) @name type: (_) @type) @alias
(const_item name: (_) @name type: (_) @type) @variable
(static_item name: (_) @name type: (_) @type) @variable
(field_declaration name: (_) @name type: (_) @type) @field
(type_parameter name: (_) @name bounds: (_)? @type) @type_parameter

(self_parameter) @parameter @receiver
(parameter pattern: (self) @receiver) @parameter
(parameter pattern: (_) @name type: (_) @type) @parameter
(closure_parameters (identifier) @parameter)
(let_declaration pattern: (identifier) @name type: (_)? @type value: (_)? @value) @local
((let_condition pattern: (tuple_struct_pattern type: (_) @_t . (identifier) @name @local) value: (_) @value)
 (#any-of? @_t "Some" "Ok"))
(for_expression pattern: (identifier) @name @local value: (_) @iterable)
[(tuple_pattern (identifier) @local) (ref_pattern (identifier) @local) (mut_pattern (identifier) @local)
 (reference_pattern (identifier) @local) (slice_pattern (identifier) @local) (field_pattern pattern: (identifier) @local)]
(tuple_struct_pattern type: (_) (identifier) @local)
(field_pattern name: (shorthand_field_identifier) @local)

(closure_expression) @closure
[(block) (match_arm)] @scope

(call_expression function: (_) @callee arguments: (_) @arguments) @call
(macro_invocation macro: (_) @callee) @call
(struct_expression name: (_) @callee) @new
; The grammar leaves a macro's arguments as tokens, in which a name before brackets is still a call.
((token_tree (identifier) @callee @call . (token_tree . "(")) @tokens)
(type_cast_expression type: (_) @type) @cast

[(line_comment) (block_comment)] @comment
(attribute_item) @decorator

[(if_expression) (for_expression) (while_expression) (loop_expression) (match_arm)] @branch
(binary_expression operator: ["&&" "||"] @branch)

[(identifier) (self) (super) (crate)] @reference
(type_identifier) @reference @typed
(field_expression field: (field_identifier) @reference)
(struct_expression name: (_) @type body: (field_initializer_list (field_initializer field: (_) @initialised @key value: (_) @stored)))
(struct_expression name: (_) @type body: (field_initializer_list (shorthand_field_initializer (identifier) @initialised @key @shared)))
(struct_pattern type: (_) @type (field_pattern name: (_) @member @key))
[(lifetime (identifier) @label) (label (identifier) @label) (attribute . (identifier) @label)]
[(assignment_expression left: (_) @written) (compound_assignment_expr left: (_) @written)]
