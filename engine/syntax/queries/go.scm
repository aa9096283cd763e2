(package_clause (package_identifier) @package)
(import_spec !name path: (_) @module @leaf) @import
(import_spec name: (package_identifier) @as path: (_) @module) @import
(import_spec name: (blank_identifier) path: (_) @module) @import
(import_spec name: (dot) @all path: (_) @module) @import

(function_declaration name: (_) @name result: (_)? @type body: (_)? @body) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner))
                    name: (_) @name result: (_)? @type body: (_)? @body) @method
((call_expression function: (selector_expression field: (_) @name)
                  arguments: (argument_list . (interpreted_string_literal) @title (func_literal body: (_) @body) @handler .))
 (#any-of? @name "GET" "POST" "PUT" "PATCH" "DELETE" "HEAD" "OPTIONS" "Any" "Get" "Post" "Put" "Patch" "Delete" "Handle" "HandleFunc")
 (#match? @title "/"))
(type_spec name: (_) @name type: (struct_type (field_declaration_list) @body)) @class
(type_spec name: (_) @name type: (interface_type "{" @body)) @interface
(type_spec name: (_) @name type: (_) @type @distinct) @alias
(type_alias name: (_) @name type: (_) @type) @alias
(method_elem name: (_) @name result: (_)? @type) @method
(type_spec type: (struct_type (field_declaration_list (field_declaration name: (_) @name type: (_) @type) @field)))
(field_declaration !name type: (_) @base)
(interface_type (type_elem . [(type_identifier) (qualified_type)] @base .))
(type_parameter_declaration name: (_) @name type: (_) @type) @type_parameter

(method_declaration receiver: (parameter_list (parameter_declaration name: (_)? @name type: (_) @type) @parameter @receiver))
(_ parameters: (parameter_list (parameter_declaration name: (_) @name type: (_) @type) @parameter))
(_ parameters: (parameter_list (parameter_declaration !name type: (_) @type) @parameter))
(_ result: (parameter_list (parameter_declaration name: (_) @name type: (_) @type) @local))
(variadic_parameter_declaration name: (_)? @name type: (_) @each) @parameter @rest

(var_spec . name: (_) @name type: (_)? @type value: (expression_list . (_) @value)) @variable
(var_spec name: (_) @name type: (_)? @type) @variable
(const_spec name: (identifier) @name type: (_)? @type) @variable
(short_var_declaration left: (expression_list . (identifier) @name) right: (expression_list . (_) @value)) @local
(short_var_declaration left: (expression_list (identifier) @name @item @local) right: (expression_list . (call_expression) @value .))
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (_) . (identifier) @name @local) right: (_) @iterable)
(range_clause left: (expression_list (identifier) @local))
(receive_statement left: (expression_list (identifier) @local))
(type_switch_statement alias: (expression_list (identifier) @local))
(type_switch_statement alias: (expression_list (identifier) @name) (type_case type: (_) @type) @narrowing)

[(func_literal) (function_type)] @closure
[(block) (if_statement) (for_statement)] @scope

(call_expression function: (_) @callee arguments: (_) @arguments) @call
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @callee) @new
(composite_literal type: [(slice_type) (array_type) (map_type)] @type) @cast
(func_literal result: (_) @gives) @cast
(type_assertion_expression type: (_) @type) @cast
((call_expression function: (identifier) @_f arguments: (argument_list . (_) @type)) @cast (#any-of? @_f "new" "make"))

(comment) @comment

[(if_statement) (for_statement) (expression_case) (type_case) (communication_case)] @branch
(binary_expression operator: ["&&" "||"] @branch)

[(identifier) (package_identifier)] @reference
(type_identifier) @reference @typed
(selector_expression field: (_) @reference)
(composite_literal type: [(type_identifier) (qualified_type) (generic_type) (struct_type)] @type
  body: (literal_value (keyed_element . (literal_element (identifier) @initialised @key) (_) @stored)))
(composite_literal type: [(slice_type) (array_type) (implicit_length_array_type) (map_type) (type_identifier)] @type @element
  body: (literal_value [(literal_element (literal_value (keyed_element . (literal_element (identifier) @initialised @key) (_) @stored)))
                        (keyed_element (literal_element (literal_value
                          (keyed_element . (literal_element (identifier) @initialised @key) (_) @stored))))]))
[(assignment_statement left: (expression_list (_) @written)) (inc_statement (_) @written) (dec_statement (_) @written)]
(assignment_statement left: (expression_list . (_) @store .) right: (expression_list . [(identifier) (selector_expression)] @stored .))
